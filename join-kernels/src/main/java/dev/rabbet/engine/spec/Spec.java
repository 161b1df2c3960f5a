package dev.rabbet.engine.spec;

/** A request for rows: a table, a side, or a join. */
public sealed interface Spec permits Spec.Named, SideSpec, JoinSpec {
    /**
     * A table.
     *
     * @param isFinal whether a stored table shows one row a key, rather than every row not yet merged away
     */
    record Named(String name, boolean isFinal) implements Spec {}

    /** A whole request. */
    record Request(Spec spec, boolean ordered) {}
}
