package dev.rabbet.engine.refusal;

import java.util.Arrays;
import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import org.apache.commons.text.similarity.LevenshteinDistance;

/** Finds the name that a user probably meant. */
public final class Suggestions {
    private static final int LONGEST_COMPARED = 64;

    private Suggestions() {}

    /** The end of a sentence that offers the nearest of the known names; empty if there are none. */
    public static String nearest(String wanted, Collection<String> known) {
        Comparator<String> byDistance = Comparator.comparing(
                name -> LevenshteinDistance.getDefaultInstance().apply(folded(wanted), folded(name)));
        // Swapped letters count as two edits, so names of the same letters go first.
        return known.stream()
                .min(Comparator.comparing((String name) -> !Arrays.equals(letters(name), letters(wanted)))
                        .thenComparing(byDistance)
                        .thenComparing(Comparator.naturalOrder()))
                .map(name -> "; the nearest is \"" + name + "\"")
                .orElse("");
    }

    private static String folded(String name) {
        return name.substring(0, Math.min(name.length(), LONGEST_COMPARED)).toLowerCase(Locale.ROOT);
    }

    private static int[] letters(String name) {
        return folded(name).chars().sorted().toArray();
    }
}
