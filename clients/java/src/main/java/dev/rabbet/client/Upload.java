package dev.rabbet.client;

import com.fasterxml.jackson.databind.JsonNode;
import java.io.IOException;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import org.apache.arrow.flight.CallOption;
import org.apache.arrow.flight.CallStatus;
import org.apache.arrow.flight.FlightClient;
import org.apache.arrow.flight.PutResult;
import org.apache.arrow.flight.grpc.StatusUtils;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.ipc.ArrowReader;

/** A DoPut. It takes effect at its commit; a temporary table lives until it is closed. */
final class Upload implements AutoCloseable {
    private final CompletableFuture<JsonNode> reply = new CompletableFuture<>();
    private final CompletableFuture<Void> end = new CompletableFuture<>();
    private final FlightClient.ClientStreamListener call;

    Upload(FlightClient flight, JsonNode command, CallOption[] options) {
        call = flight.startPut(Json.command(command), new Replies(), options);
    }

    /** Writes the table, and returns the server's reply. */
    JsonNode commit(ArrowReader table, BufferAllocator allocator) throws IOException {
        Batches.write(table, call, reply::isDone, allocator);
        Batches.say("commit", call, allocator);
        return RabbetClientException.translating(() -> {
            try {
                return reply.join();
            } catch (CompletionException e) {
                throw StatusUtils.fromThrowable(e.getCause());
            }
        });
    }

    /** Without a commit, the server keeps nothing. */
    @Override
    public void close() {
        if (reply.isDone()) {
            call.completed();
        } else {
            call.error(CallStatus.CANCELLED.toRuntimeException());
        }
        end.join();
    }

    private final class Replies implements FlightClient.PutListener {
        @Override
        public void onNext(PutResult result) {
            ArrowBuf metadata = result.getApplicationMetadata();
            byte[] bytes = new byte[(int) metadata.readableBytes()];
            metadata.getBytes(metadata.readerIndex(), bytes);
            reply.complete(Json.parse(bytes));
        }

        @Override
        public void onError(Throwable failure) {
            reply.completeExceptionally(StatusUtils.fromThrowable(failure));
            end.complete(null);
        }

        @Override
        public void onCompleted() {
            onError(CallStatus.INTERNAL
                    .withDescription("the server ended the upload without answering its commit")
                    .toRuntimeException());
        }

        @Override
        public boolean isCancelled() {
            return end.isDone();
        }

        @Override
        public void getResult() {
            end.join();
        }
    }
}
