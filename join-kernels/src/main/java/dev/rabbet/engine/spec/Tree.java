package dev.rabbet.engine.spec;

import java.util.Locale;

/** The values of {@code tree}: the shape that nested inner joins are to have. */
public enum Tree {
    AUTO,
    AS_WRITTEN,
    LEFT_DEEP,
    RIGHT_DEEP,
    ZIGZAG,
    BUSHY;

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
