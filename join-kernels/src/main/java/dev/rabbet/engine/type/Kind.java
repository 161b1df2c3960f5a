package dev.rabbet.engine.type;

/** What a value is, whatever its width, unit or layout. */
public enum Kind {
    NULL,
    BOOLEAN,
    INTEGER,
    DECIMAL,
    FLOAT,
    DATE,
    TIMESTAMP,
    TIME,
    DURATION,
    TEXT,
    BINARY,
    LIST,
    STRUCT,
    /** Unions and calendar intervals: carried, but never compared. */
    OTHER;

    public boolean isNumber() {
        return this == INTEGER || this == DECIMAL || this == FLOAT;
    }

    public boolean isPointInTime() {
        return this == DATE || this == TIMESTAMP;
    }

    public boolean isTemporal() {
        return isPointInTime() || this == TIME || this == DURATION;
    }

    /** Whether a value is a whole number of some unit. */
    public boolean isExact() {
        return this == INTEGER || this == DECIMAL || isTemporal();
    }

    public boolean isBytes() {
        return this == TEXT || this == BINARY;
    }
}
