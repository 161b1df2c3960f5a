package dev.rabbet.store.replica;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.type.Period;
import dev.rabbet.engine.type.Type;
import java.time.Duration;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Where replicas keep their tables.
 *
 * @param prefix empty, or ending in a slash
 * @param staleness how old a view of a table a read may get
 * @param collectAfter how long an object that no manifest lists is kept, at least
 */
public record Replication(String bucket, String prefix, Duration staleness, Duration collectAfter) {
    /** For the recording of a start-up cache: its bucket is in memory, and no URL names it. */
    public static final Replication REHEARSAL = new Replication("", "", Duration.ZERO, Duration.ofSeconds(1));

    private static final Pattern URL = Pattern.compile("s3://([\\w.-]+)(?:/+(.*?)/*)?");
    private static final Duration LONGEST = Duration.ofDays(365);

    /** The durations are text such as {@code 1s}, and absent for the defaults. */
    public static Replication of(String url, @Nullable String staleness, @Nullable String collectAfter) {
        Matcher parts = URL.matcher(url);
        if (!parts.matches()) {
            throw RabbetException.invalid("replicate must be s3://BUCKET/PREFIX, not \"" + url + "\"");
        }
        String prefix = Objects.requireNonNullElse(parts.group(2), "");
        return new Replication(
                parts.group(1),
                prefix.isEmpty() ? "" : prefix + "/",
                staleness == null ? Duration.ZERO : duration("staleness", staleness, Duration.ZERO),
                collectAfter == null
                        ? Duration.ofHours(1)
                        : duration("collect-after", collectAfter, Duration.ofSeconds(1)));
    }

    private static Duration duration(String name, String text, Duration least) {
        Period period;
        try {
            period = Period.parse(text);
        } catch (RabbetException e) {
            throw e.within(name);
        }
        double nanos = period.nanos().doubleValue() + (double) period.days() * Type.NANOS_A_DAY;
        if (period.months() != 0 || nanos < least.toNanos() || nanos > LONGEST.toNanos()) {
            throw RabbetException.invalid(
                    name + " must be from " + least.toSeconds() + "s to 365d, not \"" + text + "\"");
        }
        return Duration.ofNanos((long) nanos);
    }

    public String url() {
        return "s3://" + bucket + "/" + prefix;
    }
}
