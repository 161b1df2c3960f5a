package dev.rabbet.engine.spec;

import dev.rabbet.engine.join.JoinKind;
import java.util.Arrays;
import java.util.Locale;
import java.util.Optional;

/** The values of {@code how}. */
public enum How {
    INNER(JoinKind.INNER),
    LEFT(JoinKind.LEFT, "leftouter"),
    RIGHT(JoinKind.LEFT, "rightouter"),
    FULL(JoinKind.FULL, "outer", "fullouter"),
    SEMI(JoinKind.SEMI, "leftsemi"),
    ANTI(JoinKind.ANTI, "leftanti"),
    RIGHT_SEMI(JoinKind.SEMI),
    RIGHT_ANTI(JoinKind.ANTI),
    CROSS(JoinKind.INNER),
    MARK(JoinKind.MARK, "leftmark");

    private final JoinKind kind;
    private final String otherSpellings;

    How(JoinKind kind, String... otherSpellings) {
        this.kind = kind;
        this.otherSpellings = " " + String.join(" ", otherSpellings) + " ";
    }

    static Optional<How> spelled(String text) {
        String plain = text.toLowerCase(Locale.ROOT).replaceAll("[\\s_-]|join\\s*$", "");
        return Arrays.stream(values())
                .filter(how -> how.toString().replace("_", "").equals(plain)
                        || (!plain.isEmpty() && how.otherSpellings.contains(" " + plain + " ")))
                .findFirst();
    }

    public JoinKind kind() {
        return kind;
    }

    public boolean rightDrives() {
        return this == RIGHT || this == RIGHT_SEMI || this == RIGHT_ANTI;
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
