package dev.rabbet.bench.esper;

import java.util.List;
import java.util.UUID;
import com.espertech.esper.common.client.EventSender;
import com.espertech.esper.common.client.configuration.Configuration;
import com.espertech.esper.compiler.client.CompilerArguments;
import com.espertech.esper.compiler.client.EPCompileException;
import com.espertech.esper.compiler.client.EPCompilerProvider;
import com.espertech.esper.runtime.client.EPDeployException;
import com.espertech.esper.runtime.client.EPEventService;
import com.espertech.esper.runtime.client.EPRuntime;
import com.espertech.esper.runtime.client.EPRuntimeProvider;
import dev.rabbet.bench.stream.Contestant;
import dev.rabbet.bench.stream.StreamRace;
import dev.rabbet.bench.stream.Workload;

/**
 * {@link StreamRace} with Esper as a peer, set up for speed: events are object arrays made beforehand, results go to a
 * subscriber, and there is no timer thread, locking or ordering of dispatch.
 */
public final class EsperRace implements Contestant {
    /** Takes the rows. Esper calls it by reflection. */
    public static final class Subscriber {
        private long rows;
        private long checksum;

        public void update(long first, long second) {
            rows++;
            checksum += Answer.of(first, second);
        }
    }

    public static void main(String[] words) {
        StreamRace.run(List.of(new EsperRace()), words);
    }

    @Override
    public String name() {
        return "Esper";
    }

    @Override
    public Loaded load(Workload workload) {
        Object[][] events = new Object[workload.events()][];
        boolean[] ofA = new boolean[events.length];
        for (int event = 0; event < events.length; event++) {
            Object key = workload.keyType() == Workload.KeyType.TEXT ? workload.textKey(event) : (Object) workload.key(event);
            events[event] = new Object[] {key, (long) event};
            ofA[event] = workload.isOfA(event);
        }
        return new Loaded() {
            @Override
            public Outcome run() {
                Subscriber subscriber = new Subscriber();
                EPRuntime runtime = deploy(workload, subscriber);
                send(runtime.getEventService(), 0, workload.fillingEvents());
                long start = System.nanoTime();
                send(runtime.getEventService(), workload.fillingEvents(), events.length);
                long nanos = System.nanoTime() - start;
                runtime.destroy();
                return new Outcome(
                        new Answer(subscriber.rows, subscriber.checksum),
                        (events.length - workload.fillingEvents()) * 1e9 / nanos);
            }

            private void send(EPEventService service, int from, int to) {
                EventSender a = service.getEventSender("A");
                EventSender b = service.getEventSender("B");
                boolean timed = workload.shape() == Workload.Shape.TWO_TIME_WINDOWS;
                for (int event = from; event < to; event++) {
                    if (timed && workload.millis(event) != workload.millis(event - 1L)) {
                        service.advanceTime(workload.millis(event));
                    }
                    (ofA[event] ? a : b).sendEvent(events[event]);
                }
            }

            @Override
            public void close() {}
        };
    }

    private static EPRuntime deploy(Workload workload, Subscriber subscriber) {
        Configuration configuration = new Configuration();
        Object[] types = {workload.keyType() == Workload.KeyType.TEXT ? String.class : long.class, long.class};
        for (String stream : List.of("A", "B")) {
            configuration.getCommon().addEventType(stream, new String[] {"k", "v"}, types);
        }
        configuration.getCompiler().getByteCode().setAllowSubscriber(true);
        configuration.getRuntime().getThreading().setInternalTimerEnabled(false);
        configuration.getRuntime().getThreading().setListenerDispatchPreserveOrder(false);
        configuration.getRuntime().getExecution().setDisableLocking(true);
        String time = "#time(" + workload.windowMillis() + " msec)";
        String sides = workload.shape() == Workload.Shape.LOOKUP
                ? "A as a unidirectional, B#unique(k) as b"
                : "A" + time + " as a, B" + time + " as b";
        EPRuntime runtime = EPRuntimeProvider.getRuntime(UUID.randomUUID().toString(), configuration);
        runtime.getEventService().advanceTime(0);
        try {
            runtime.getDeploymentService()
                    .deploy(EPCompilerProvider.getCompiler()
                            .compile("select a.v, b.v from " + sides + " where a.k = b.k", new CompilerArguments(configuration)))
                    .getStatements()[0]
                    .setSubscriber(subscriber);
        } catch (EPCompileException | EPDeployException e) {
            throw new IllegalStateException(e);
        }
        return runtime;
    }
}
