package dev.rabbet.engine.run;

/** Takes frames, from several threads at once. A frame is valid during the call; the morsel gives its place in order. */
public interface Receiver {
    void accept(Frame frame, Morsel morsel);
}
