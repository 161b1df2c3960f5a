package dev.rabbet.server;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import java.nio.ByteBuffer;
import org.apache.arrow.flight.impl.Flight;
import org.jspecify.annotations.Nullable;

/**
 * One {@code FlightData} that has arrived, with its body in pooled memory. Whoever gets it closes it.
 *
 * @param failure why it could not be read, as gRPC would hide the message of an exception thrown while parsing
 */
record FlightMessage(
        Flight.@Nullable FlightDescriptor descriptor,
        @Nullable ByteBuffer header,
        String metadata,
        @Nullable Buffer body,
        Scope scope,
        @Nullable RabbetException failure)
        implements AutoCloseable {
    @Override
    public void close() {
        scope.close();
    }
}
