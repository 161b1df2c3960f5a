package dev.rabbet.engine.stream;

import dev.rabbet.engine.column.Selection;
import dev.rabbet.engine.expression.Constant;
import dev.rabbet.engine.expression.Logic;
import dev.rabbet.engine.join.JoinKind;
import dev.rabbet.engine.join.JoinMethod;
import dev.rabbet.engine.key.Key;
import dev.rabbet.engine.run.Collector;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Probes the other side for candidates, once for all the driving rows of one group and key.
 *
 * <p>A test such as {@code x = ANY y} is decided by the candidates whose y is x or null, so only those are fetched,
 * unless x is null. That makes NOT IN as cheap as a keyed join.
 */
final class ByProbing implements Partnering {
    private final Relation other;
    private final Link link;
    private final Pairing pairing;
    private final @Nullable Key tested;
    private final Link alike;
    private final Pairing.Keys found;
    private final Map<JoinKind, JoinMethod> methods = new EnumMap<>(JoinKind.class);

    ByProbing(Relation other, Link link, Pairing pairing) {
        this.other = other;
        this.link = link;
        this.pairing = pairing;
        tested = pairing.testedKey().orElse(null);
        alike = tested == null ? link : link.with(new Key(tested.indexed(), tested.probing(), true));
        found = other.findsExactly(link.keys()) ? Pairing.Keys.EQUAL : Pairing.Keys.UNKNOWN;
    }

    @Override
    public void join(JoinKind kind, Rows rows, Selection places, Demand demand, Collector collector) {
        Pass pass = demand.pass();
        Classes classes = alike.classes(rows, 0, pass);
        Rows probing = rows.take(classes.firstRows());
        Rows candidates = other.select(
                Demand.probed(pass, demand.moments().then(probing.groups(), pass.scope()), probes(probing.apart())));
        pairing.run(
                methods.computeIfAbsent(kind, _ -> pairing.as(kind, found)),
                pairing.driving(rows, places, classes.numbers()),
                pairing.other(candidates),
                pass,
                collector);
    }

    private List<Demand.Probe> probes(Rows rows) {
        Demand.Probe equal = new Demand.Probe(alike.keys(), rows);
        Key test = tested;
        if (test == null || test.nullsEqual()) {
            return List.of(equal);
        }
        Key isNull = new Key(test.indexed(), new Constant(test.probing().type(), null), true);
        Rows unknown = rows.take(Logic.select(List.of(Logic.isNull(test.probing())), rows.frame()));
        return Stream.of(
                        equal, new Demand.Probe(link.with(isNull).keys(), rows), new Demand.Probe(link.keys(), unknown))
                .filter(probe -> probe.from().count() > 0)
                .toList();
    }
}
