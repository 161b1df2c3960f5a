package dev.rabbet.server;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.engine.run.Workshop;
import io.grpc.Status;
import io.grpc.stub.ServerCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One call's way back to its client: it waits for a slow reader, turns failures into statuses, and ends only once. */
final class Reply<T> {
    private static final Logger LOG = LoggerFactory.getLogger(Reply.class);

    /** Enough unsent bytes that the network never waits for the join. */
    private static final int UNSENT_BYTES = 8 << 20;

    /** Clients refuse trailers over 8 KiB, and each byte of a message may be sent as three. */
    private static final int MESSAGE_BYTES = 2000;

    /** Work that answers a call. */
    interface Work {
        void run(Execution execution);
    }

    private final ServerCallStreamObserver<T> observer;
    private final Workshop workshop;
    private final Execution execution;
    private Runnable whenStalled = () -> {};
    private boolean ended;

    /** Must be made while gRPC's handler runs. */
    Reply(StreamObserver<T> observer, Workshop workshop) {
        this.observer = (ServerCallStreamObserver<T>) observer;
        this.workshop = workshop;
        execution = workshop.begin();
        this.observer.setOnReadyThreshold(UNSENT_BYTES);
        this.observer.setOnReadyHandler(this::wake);
        this.observer.setOnCancelHandler(() -> {
            execution.cancel();
            wake();
        });
    }

    ServerCallStreamObserver<T> observer() {
        return observer;
    }

    Execution execution() {
        return execution;
    }

    /** Sets what to do each time the client has read nothing for a while. */
    void whenStalled(Runnable action) {
        whenStalled = action;
    }

    /** Does the work on another thread, as gRPC's own must be free to report readiness and cancellation. */
    void answer(Work work) {
        workshop.executor().execute(() -> {
            Throwable failure = null;
            try (execution) {
                work.run(execution);
            } catch (RuntimeException | Error e) {
                failure = e;
            }
            end(failure);
        });
    }

    private synchronized void wake() {
        notifyAll();
    }

    synchronized void send(T message) {
        while (!observer.isReady()) {
            if (!execution.await(this)) {
                whenStalled.run();
            }
        }
        observer.onNext(message);
    }

    synchronized void end(@Nullable Throwable failure) {
        if (ended) {
            return;
        }
        ended = true;
        if (failure == null) {
            observer.onCompleted();
        } else {
            observer.onError(status(failure).asRuntimeException());
        }
    }

    private static Status status(Throwable failure) {
        if (failure instanceof RabbetException known) {
            byte[] message = String.valueOf(known.getMessage()).getBytes(StandardCharsets.UTF_8);
            return Status.Code.valueOf(known.code().name())
                    .toStatus()
                    .withDescription(
                            new String(message, 0, Math.min(message.length, MESSAGE_BYTES), StandardCharsets.UTF_8));
        }
        if (failure instanceof OutOfMemoryError) {
            return status(RabbetException.exhausted("the server's Java heap is full"));
        }
        LOG.error("A call failed unexpectedly", failure);
        return Status.INTERNAL.withDescription("the server failed unexpectedly, and its log says why");
    }
}
