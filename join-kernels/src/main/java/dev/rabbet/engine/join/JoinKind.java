package dev.rabbet.engine.join;

/** A kind of join, with the driving side first: the right-handed kinds of the spec are these with the sides swapped. */
public enum JoinKind {
    INNER,
    LEFT,
    FULL,
    SEMI,
    ANTI,
    MARK;

    /** Whether each driving row gets a verdict, rather than a row for each partner. */
    public boolean isVerdict() {
        return this == SEMI || this == ANTI || this == MARK;
    }
}
