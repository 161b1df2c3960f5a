package dev.rabbet.client;

import java.util.Collection;
import java.util.function.Supplier;
import org.apache.arrow.flight.FlightRuntimeException;
import org.apache.arrow.flight.FlightStatusCode;
import org.jspecify.annotations.Nullable;

/** A call that failed. The message is one sentence for the user. */
public sealed class RabbetClientException extends RuntimeException permits RefusedEventsException {
    private static final long serialVersionUID = 1L;

    private final FlightStatusCode code;

    RabbetClientException(FlightStatusCode code, String message, @Nullable Throwable cause) {
        super(message, cause);
        this.code = code;
    }

    static RabbetClientException invalid(String message) {
        return new RabbetClientException(FlightStatusCode.INVALID_ARGUMENT, message, null);
    }

    /** Does the work, with Flight's failures turned into these. */
    static <T> T translating(Supplier<T> work) {
        try {
            return work.get();
        } catch (FlightRuntimeException e) {
            FlightStatusCode code = e.status().code();
            // A replica that cannot reach its object store has this code too.
            String message = code == FlightStatusCode.UNAVAILABLE
                            && !String.valueOf(e.status().description()).startsWith("the object store ")
                    ? "the server cannot be reached: " + (e.getCause() == null ? e : e.getCause()).getMessage()
                    : String.valueOf(e.status().description());
            throw new RabbetClientException(code, message, e);
        }
    }

    /** A channel connects again by itself, but a temporary table ends with the call that sent it. */
    RabbetClientException orCutOff(Collection<String> temporaryTables) {
        boolean isGone = code == FlightStatusCode.NOT_FOUND
                && temporaryTables.stream()
                        .anyMatch(name -> String.valueOf(getMessage()).contains("no table \"" + name + "\""));
        return isGone
                ? new RabbetClientException(
                        FlightStatusCode.UNAVAILABLE,
                        "the server was cut off or timed out after a table was sent",
                        this)
                : this;
    }

    /** Why: mostly INVALID_ARGUMENT, NOT_FOUND, RESOURCE_EXHAUSTED, UNAUTHENTICATED, UNAVAILABLE or TIMED_OUT. */
    public FlightStatusCode code() {
        return code;
    }
}
