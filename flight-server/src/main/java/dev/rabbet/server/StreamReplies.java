package dev.rabbet.server;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.plan.Query;
import java.time.Duration;
import java.util.Locale;

/**
 * The way back to the client of a stream join, whose input has no end. A client that reads slowly is made to write as
 * slowly. One that reads nothing may be writing all its events first, so those are taken in, up to a limit.
 */
final class StreamReplies {
    private static final Duration BEFORE_SPOOLING = Duration.ofSeconds(1);
    private static final Duration BEFORE_GIVING_UP = Duration.ofSeconds(10);
    private static final long MOST_SPOOLED_BYTES = 1L << 30;

    private final Reply<FlightWire.Outgoing> call;
    private final Upload upload;
    private final long mostSpooledBytes;
    private long sendingSince;

    StreamReplies(Reply<FlightWire.Outgoing> call, Upload upload) {
        this.call = call;
        this.upload = upload;
        mostSpooledBytes = Math.min(MOST_SPOOLED_BYTES, call.execution().pool().limit() / 4);
    }

    void stream(Query query, Delivery delivery) {
        call.whenStalled(this::stalled);
        upload.onSync(() -> send(new FlightWire.Outgoing(Upload.SYNC)));
        delivery.run(query, this::send);
    }

    private void send(FlightWire.Outgoing message) {
        sendingSince = System.nanoTime();
        call.send(message);
    }

    private void stalled() {
        long waited = System.nanoTime() - sendingSince;
        if (waited > BEFORE_SPOOLING.toNanos()
                && !upload.spool(mostSpooledBytes)
                && waited > BEFORE_GIVING_UP.toNanos()) {
            throw RabbetException.exhausted(String.format(
                    Locale.ROOT,
                    "%.0f MiB of events are waiting, and the client has read no result for %d seconds; read results while writing events",
                    mostSpooledBytes / 0x1p20,
                    BEFORE_GIVING_UP.toSeconds()));
        }
    }
}
