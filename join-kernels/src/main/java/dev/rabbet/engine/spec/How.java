package dev.rabbet.engine.spec;

import dev.rabbet.engine.join.JoinKind;
import java.util.Arrays;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;

/** The values of {@code how}. */
public enum How {
    INNER(JoinKind.INNER),
    LEFT(JoinKind.LEFT),
    RIGHT(JoinKind.LEFT),
    FULL(JoinKind.FULL),
    SEMI(JoinKind.SEMI),
    ANTI(JoinKind.ANTI),
    RIGHT_SEMI(JoinKind.SEMI),
    RIGHT_ANTI(JoinKind.ANTI),
    CROSS(JoinKind.INNER),
    MARK(JoinKind.MARK);

    private static final Map<String, How> OTHER_SPELLINGS = Map.of(
            "leftouter", LEFT,
            "rightouter", RIGHT,
            "outer", FULL,
            "fullouter", FULL,
            "leftsemi", SEMI,
            "leftanti", ANTI,
            "leftmark", MARK);

    private final JoinKind kind;

    How(JoinKind kind) {
        this.kind = kind;
    }

    static Optional<How> spelled(String text) {
        String plain = text.toLowerCase(Locale.ROOT).replaceAll("[\\s_-]|join\\s*$", "");
        return Arrays.stream(values())
                .filter(how -> how.toString().replace("_", "").equals(plain))
                .findFirst()
                .or(() -> Optional.ofNullable(OTHER_SPELLINGS.get(plain)));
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
