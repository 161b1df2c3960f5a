package dev.rabbet.server;

import dev.rabbet.engine.RabbetException;
import dev.rabbet.engine.refusal.Limits;
import dev.rabbet.engine.run.Tuning;
import dev.rabbet.engine.run.Workshop;
import dev.rabbet.store.Store;
import io.grpc.Server;
import io.grpc.netty.NettyServerBuilder;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;

/** A running Flight server. */
public final class RabbetServer implements AutoCloseable {
    /** How long running calls get to finish when the server stops. */
    private static final Duration GRACE = Duration.ofSeconds(5);

    /** Idle pages go back to the system after between one and two of these. */
    private static final Duration IDLE = Duration.ofSeconds(30);

    private static final int FLOW_WINDOW_BYTES = 8 << 20;

    /** It warns, with a stack trace, of each client that vanishes. Held here, or its level would be forgotten. */
    private static final java.util.logging.Logger TRANSPORT_LOG =
            java.util.logging.Logger.getLogger("io.grpc.netty.NettyServerHandler");

    static {
        TRANSPORT_LOG.setLevel(java.util.logging.Level.SEVERE);
    }

    private final ServerSettings settings;
    private final Workshop workshop;
    private final Tables tables;
    private final Gate gate;
    private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(
            Thread.ofPlatform().name("rabbet-timer").daemon().factory());
    private final Server server;

    /** Starts listening. */
    public RabbetServer(ServerSettings settings) throws IOException {
        this.settings = settings;
        SharedMemory shared =
                new SharedMemory(settings.sharedMemory(), settings.engine().memoryLimit());
        workshop = new Workshop(settings.engine().threads(), settings.engine().memoryLimit(), Tuning.configured());
        tables = new Tables(settings.data() == null ? null : new Store(settings.data(), workshop));
        gate = new Gate(settings.token());
        NettyServerBuilder builder = NettyServerBuilder.forAddress(
                        new InetSocketAddress(settings.host(), settings.port()))
                .addService(new FlightService(workshop, tables, new Actions(tables, gate), shared).definition())
                .intercept(gate)
                .executor(workshop.executor())
                .maxInboundMessageSize(Limits.MESSAGE_BYTES)
                .initialFlowControlWindow(FLOW_WINDOW_BYTES)
                .keepAliveTime(1, TimeUnit.MINUTES);
        ServerSettings.Tls tls = settings.tls();
        if (tls != null) {
            try {
                builder.useTransportSecurity(
                        tls.certificate().toFile(), tls.key().toFile());
            } catch (RuntimeException e) {
                tables.close();
                throw RabbetException.invalid("TLS could not be set up from " + tls.certificate() + " and " + tls.key()
                        + ": " + e.getMessage()
                        + " (the key must be PKCS #8, as openssl pkcs8 -topk8 -nocrypt writes it)");
            }
        }
        try {
            server = builder.build().start();
        } catch (IOException e) {
            tables.close();
            throw new IOException(
                    "cannot listen on port " + settings.port() + " of "
                            + settings.host().getHostAddress() + ": "
                            + (e.getCause() == null ? e : e.getCause()).getMessage(),
                    e);
        }
        var _ = timer.scheduleWithFixedDelay(
                workshop.pool()::trimIfIdle, IDLE.toSeconds(), IDLE.toSeconds(), TimeUnit.SECONDS);
    }

    /** Has the kernels compiled, in the background and between calls. */
    public Thread warmUp() {
        return WarmUp.start(gate::isIdle);
    }

    public int port() {
        return server.getPort();
    }

    /** The address that clients connect to. */
    public String url() {
        String host = settings.host().getHostAddress();
        return (settings.tls() == null ? "grpc://" : "grpc+tls://") + (host.contains(":") ? "[" + host + "]" : host)
                + ":" + port();
    }

    public void awaitTermination() throws InterruptedException {
        server.awaitTermination();
    }

    /** Takes no more calls, lets running ones finish for a moment, and cancels the rest. */
    @Override
    public void close() {
        try {
            if (!server.shutdown().awaitTermination(GRACE.toMillis(), TimeUnit.MILLISECONDS)) {
                server.shutdownNow().awaitTermination(GRACE.toMillis(), TimeUnit.MILLISECONDS);
            }
        } catch (InterruptedException e) {
            server.shutdownNow();
            Thread.currentThread().interrupt();
        }
        timer.shutdownNow();
        tables.close();
        workshop.close();
    }
}
