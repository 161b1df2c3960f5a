package dev.rabbet.engine.run;

/** A step of a plan that pushes all its rows to a receiver, and returns when they have been delivered. */
public interface Operator {
    void run(Execution execution, Receiver receiver);
}
