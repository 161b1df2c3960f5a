package dev.rabbet.engine.stream;

import dev.rabbet.engine.key.Key;
import dev.rabbet.engine.key.KeyEncoder;
import java.util.List;
import java.util.stream.Stream;

/** The keys by which rows of one side of a join probe the other. */
record Link(List<Key> keys, KeyEncoder probingKeys) {
    Link(List<Key> keys) {
        this(
                keys,
                new KeyEncoder(keys.stream()
                        .map(key -> Key.of(key.probing(), key.nullsEqual()))
                        .toList()));
    }

    Link with(Key key) {
        return new Link(Stream.concat(keys.stream(), Stream.of(key)).toList());
    }

    /** @param pairBit 1 to take groups two by two, else 0 */
    Classes classes(Rows rows, int pairBit, Pass pass) {
        return Classes.of(
                rows,
                pairBit,
                () -> HashedKeys.of(
                        probingKeys.encodeIndexed(rows.frame()),
                        pass.execution().tuning(),
                        pass.scope()),
                pass.scope());
    }

    /** A probe by these rows, which asks for each key once. */
    Demand.Probe probe(Rows rows, Demand demand) {
        return new Demand.Probe(
                keys, rows.take(classes(rows, demand.pairBit(), demand.pass()).firstRows()));
    }
}
