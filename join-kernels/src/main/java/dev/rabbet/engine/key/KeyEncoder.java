package dev.rabbet.engine.key;

import dev.rabbet.engine.column.Bitmaps;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.column.FixedColumn;
import dev.rabbet.engine.expression.Expression;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.engine.run.Frame;
import dev.rabbet.engine.type.Normalized;
import dev.rabbet.engine.type.Normalizer;
import dev.rabbet.engine.type.WideDecimalNormalizer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * Turns any key columns into one column of words or of byte strings, in which equal keys are equal, and a key that can
 * match nothing is null. It is fitted to the indexed side, whose values decide whether a word is enough.
 */
public final class KeyEncoder {
    private static final KeyShape NO_KEY =
            (_, _, rows, scope) -> FixedColumn.ofWords(rows, null, scope.filled(8L * rows, 0));
    private static final KeyShape ONE_WORD =
            (parts, matchable, _, _) -> parts.getFirst().withValidity(matchable);

    private final List<Key> keys;
    private final List<Normalizer> normalizers;
    private final KeyShape shape;

    public KeyEncoder(List<Key> keys, Frame indexed, Execution execution) {
        this.keys = keys;
        normalizers = keys.stream()
                .map(key -> fittedNormalizer(key, indexed, execution))
                .toList();
        shape = isOneWord() ? ONE_WORD : fittedShape(indexed, execution);
    }

    /** An encoder that suits any values, for an index that is still to grow. With no keys, all rows are equal. */
    public KeyEncoder(List<Key> keys) {
        this.keys = keys;
        normalizers = keys.stream().map(KeyEncoder::normalizerOf).toList();
        shape = keys.isEmpty() ? NO_KEY : isOneWord() ? ONE_WORD : unboundedShape();
    }

    private KeyEncoder(Key key, Normalizer normalizer) {
        keys = List.of(key);
        normalizers = List.of(normalizer);
        shape = ONE_WORD;
    }

    /** Whether one of its keys is a word that can be {@linkplain #unpack unpacked}. */
    boolean canUnpack(int part) {
        return shape instanceof PackedKeys && isWord(part);
    }

    /** An encoder of such a key alone. */
    KeyEncoder ofOneKey(int part) {
        return new KeyEncoder(keys.get(part), normalizers.get(part));
    }

    /** What {@link #ofOneKey} would have made of the rows that were encoded. */
    Column unpack(int part, Column encoded, Scope scope) {
        return ((PackedKeys) shape).unpack(part, (FixedColumn) encoded, scope);
    }

    private static Normalizer normalizerOf(Key key) {
        return Normalizer.of(key.indexed().type(), key.probing().type());
    }

    private static Normalizer fittedNormalizer(Key key, Frame indexed, Execution execution) {
        Normalizer normalizer = normalizerOf(key);
        return normalizer instanceof WideDecimalNormalizer wide
                        && !execution
                                .map(
                                        indexed,
                                        block -> wide.fitWords(key.indexed().evaluate(block), block.scope()))
                                .contains(false)
                ? wide.inWords()
                : normalizer;
    }

    private boolean isOneWord() {
        return keys.size() == 1 && isWord(0);
    }

    private boolean isWord(int part) {
        return normalizers.get(part).isWords() && !keys.get(part).nullsEqual();
    }

    private KeyShape fittedShape(Frame indexed, Execution execution) {
        // A text that has the word to itself is searched for a prefix only if it would not fit without.
        boolean isAlone = keys.size() == 1;
        List<KeyDomain> domains = domains(indexed, isAlone ? TextDomain.LONGEST_REST : TextDomain.SHORT, execution);
        if (isAlone && domains.getFirst() instanceof TextDomain text && text.lacksPrefix()) {
            domains = domains(indexed, 0, execution);
        }
        return PackedKeys.fits(domains) ? new PackedKeys(domains) : new ConcatenatedKeys(domains);
    }

    private List<KeyDomain> domains(Frame indexed, int shortBytes, Execution execution) {
        List<List<KeyDomain>> blocks = execution.map(
                indexed,
                block -> IntStream.range(0, keys.size())
                        .mapToObj(part -> KeyDomain.of(
                                normalizeIndexed(part, block).column(),
                                keys.get(part).nullsEqual(),
                                shortBytes))
                        .toList());
        return IntStream.range(0, keys.size())
                .mapToObj(part -> blocks.stream()
                        .map(block -> block.get(part))
                        .reduce(KeyDomain::union)
                        .orElseThrow())
                .toList();
    }

    private KeyShape unboundedShape() {
        return new ConcatenatedKeys(IntStream.range(0, keys.size())
                .mapToObj(part -> KeyDomain.unbounded(
                        normalizers.get(part), keys.get(part).nullsEqual()))
                .toList());
    }

    private Normalized normalizeIndexed(int part, Frame frame) {
        return normalizers.get(part).anchor(keys.get(part).indexed().evaluate(frame), frame.scope());
    }

    public Column encodeIndexed(Frame frame) {
        return encode(frame, part -> normalizeIndexed(part, frame));
    }

    public Column encodeProbing(Frame frame) {
        return encodeProbing(frame, keys.stream().map(Key::probing).toList());
    }

    /** Encodes other expressions of the probing keys' types. */
    public Column encodeProbing(Frame frame, List<Expression> values) {
        return encode(
                frame, part -> normalizers.get(part).other(values.get(part).evaluate(frame), frame.scope()));
    }

    private Column encode(Frame frame, IntFunction<Normalized> place) {
        int rows = frame.rows();
        Scope scope = frame.scope();
        List<Column> parts = new ArrayList<>();
        Buffer matchable = null;
        for (int part = 0; part < keys.size(); part++) {
            Normalized normalized = place.apply(part);
            parts.add(normalized.column());
            matchable = Bitmaps.and(matchable, normalized.exact(scope), rows, scope);
            if (!keys.get(part).nullsEqual()) {
                matchable = Bitmaps.and(matchable, normalized.column().validity(), rows, scope);
            }
        }
        return shape.combine(parts, matchable, rows, scope);
    }
}
