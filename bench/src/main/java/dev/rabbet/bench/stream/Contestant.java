package dev.rabbet.bench.stream;

/** An engine in the race. */
public interface Contestant {
    /** What an engine gave for all of a workload's events. */
    record Answer(long rows, long checksum) {
        /** What a row adds to the checksum. */
        public static long of(long first, long second) {
            return (first * 31 + 7) * second;
        }
    }

    /** A run, with the time taken by the events after those that fill the windows. */
    record Outcome(Answer answer, double eventsASecond) {}

    /** A workload's events in the engine's own form, to be run any number of times. */
    interface Loaded extends AutoCloseable {
        Outcome run();

        @Override
        void close();
    }

    String name();

    Loaded load(Workload workload);
}
