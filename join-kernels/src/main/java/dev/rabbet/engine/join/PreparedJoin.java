package dev.rabbet.engine.join;

import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.run.Collector;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.engine.run.Frame;
import dev.rabbet.engine.run.Operator;
import dev.rabbet.engine.run.Receiver;
import java.util.function.BinaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * A join whose other side has a prepared index. Each driving frame is joined with just the rows that the index finds for
 * it, so nothing is held and results flow at once. If the index gives up, the whole side is made searchable after all.
 *
 * <p>The join must {@linkplain JoinRules#ignoresNonCandidates ignore} the rows that are nobody's candidate.
 */
public record PreparedJoin(Operator driving, Operator other, JoinMethod method, Finder finder) implements Operator {
    /** Finds the rows of one side that can be partners of some rows of the other. */
    public interface Finder {
        /** The rows, valid while {@code scope} is open; none if a scan would be cheaper. */
        @Nullable
        Frame find(Frame rows, Execution execution, Scope scope);
    }

    @Override
    public void run(Execution execution, Receiver receiver) {
        try (Scope scope = execution.scope().fork()) {
            Whole whole = new Whole(execution, scope);
            driving.run(execution, (frame, morsel) -> {
                try (Scope few = frame.scope().fork()) {
                    Frame found = whole.resolver == null ? finder.find(frame, execution, few) : null;
                    Resolver resolver =
                            found == null ? whole.resolver() : new Resolver(method, found, null, execution, few);
                    resolver.into(receiver).accept(frame, morsel);
                }
            });
        }
    }

    /** The whole other side, made searchable by the first worker that needs it. */
    private final class Whole {
        private final Execution execution;
        private final Scope scope;
        private volatile @Nullable Resolver resolver;

        Whole(Execution execution, Scope scope) {
            this.execution = execution;
            this.scope = scope;
        }

        synchronized Resolver resolver() {
            Resolver known = resolver;
            if (known == null) {
                known = new Resolver(
                        method, Collector.collect(other, method.other(), execution), null, execution, scope);
                resolver = known;
            }
            return known;
        }
    }

    /**
     * The mirror image: the driving side has the index, and only its rows that have a candidate are read. The join must
     * {@linkplain JoinRules#dropsUnmatched drop} the others.
     *
     * @param join makes the ordinary join of a driving side and another
     */
    public static Operator ofDriving(
            Operator driving, Operator other, JoinMethod method, Finder finder, BinaryOperator<Operator> join) {
        return (execution, receiver) -> {
            Frame held = Collector.collect(other, method.other(), execution);
            Frame found = finder.find(held, execution, execution.scope());
            join.apply(
                            found == null ? driving : (_, into) -> execution.drive(found, into),
                            (_, into) -> execution.drive(held, into))
                    .run(execution, receiver);
        };
    }
}
