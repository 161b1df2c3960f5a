package dev.rabbet.engine.join;

import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.engine.run.Frame;
import dev.rabbet.engine.run.Receiver;

/** A join whose sides have both been collected already. */
public final class FrameJoin {
    private FrameJoin() {}

    public static void run(JoinMethod method, Frame driving, Frame other, Execution execution, Receiver receiver) {
        try (Scope scope = execution.scope().fork()) {
            Resolver resolver = new Resolver(method, other, null, execution, scope);
            execution.drive(driving, resolver.into(receiver));
            resolver.finish(receiver);
        }
    }
}
