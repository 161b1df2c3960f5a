package dev.rabbet.engine.run;

import dev.rabbet.engine.memory.Scope;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Consumer;
import java.util.function.Supplier;

/** One worker's share of a pipeline's input, and so of its output. */
public final class Morsel {
    /** Something to do when all earlier morsels are done. */
    record Delivery(Scope cargo, long bytes, Runnable action) {}

    final long sequence;
    final Deque<Delivery> waiting = new ArrayDeque<>();
    private final double shareDone;
    private final Sequencer sequencer;
    private final Scope scope;
    private final Map<Object, Object> locals = new HashMap<>();
    private final Deque<Runnable> endings = new ArrayDeque<>();

    Morsel(long sequence, double shareDone, Sequencer sequencer, Scope scope) {
        this.sequence = sequence;
        this.shareDone = shareDone;
        this.sequencer = sequencer;
        this.scope = scope;
    }

    /** Rises from morsel to morsel, though not always by one. */
    public long sequence() {
        return sequence;
    }

    /** About the share of its pipeline's morsels that end with this one; 0 if it is not known how many there are. */
    double shareDone() {
        return shareDone;
    }

    /** Open until the morsel's work, but not its deliveries, is done. */
    public Scope scope() {
        return scope;
    }

    /**
     * Runs an action after those of all earlier morsels, and never beside another. The action takes over {@code cargo},
     * unless the request fails before it runs. May wait, if {@code bytes} are piling up behind a slow reader.
     */
    public void inOrder(Scope cargo, long bytes, Runnable action) {
        sequencer.submit(this, new Delivery(cargo, bytes, action));
    }

    /** What {@code owner} keeps for this morsel; {@code atEnd} gets it after the morsel's last frame. */
    public <T> T local(Object owner, Class<T> type, Supplier<T> create, Consumer<T> atEnd) {
        return type.cast(locals.computeIfAbsent(owner, _ -> {
            T value = create.get();
            endings.add(() -> atEnd.accept(value));
            return value;
        }));
    }

    void end() {
        while (!endings.isEmpty()) {
            endings.remove().run();
        }
    }
}
