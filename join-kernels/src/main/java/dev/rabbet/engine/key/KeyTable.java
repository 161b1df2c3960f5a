package dev.rabbet.engine.key;

import static java.util.Objects.requireNonNull;

import dev.rabbet.engine.column.CodedColumn;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.column.FixedColumn;
import dev.rabbet.engine.column.Selection;
import dev.rabbet.engine.expression.Comparison;
import dev.rabbet.engine.expression.Expression;
import dev.rabbet.engine.expression.Reference;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.run.Execution;
import dev.rabbet.engine.run.Frame;
import dev.rabbet.engine.run.Slot;
import dev.rabbet.engine.type.Fields;
import dev.rabbet.engine.type.Kind;
import dev.rabbet.engine.type.Normalizer;
import dev.rabbet.engine.type.Type;
import dev.rabbet.vector.Comparing;
import dev.rabbet.vector.Gathering;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The keys of one collected frame, indexed. Any number of threads may look keys up. */
public final class KeyTable {
    /** A table of more morsels than this takes too long to index a second time. */
    private static final int FEW_MORSELS = 8;

    private final List<Key> keys;
    private final KeyEncoder encoder;
    private final KeyBlocks blocks;
    private final Comparing.@Nullable Extent extent;
    private final IndexKind kind;
    private final KeyIndex index;
    private final Scope scope;
    private final LargeDictionary largeDictionary = new LargeDictionary();
    private final Map<Integer, KeyTable> ofOneKey = new HashMap<>();
    private @Nullable KeyFilter filter;

    public KeyTable(List<Key> keys, Frame indexed, Execution execution, Scope scope) {
        KeyEncoder fitted = new KeyEncoder(keys, indexed, execution);
        this(
                keys,
                fitted,
                new KeyBlocks(execution.blocks(indexed, fitted::encodeIndexed, scope), indexed.rows(), execution),
                scope);
    }

    private KeyTable(List<Key> keys, KeyEncoder encoder, KeyBlocks blocks, Scope scope) {
        this.keys = keys;
        this.encoder = encoder;
        this.blocks = blocks;
        this.scope = scope;
        extent = blocks.blocks().getFirst() instanceof FixedColumn ? blocks.extent() : null;
        kind = IndexKind.choose(extent, blocks.rows(), blocks.execution().tuning());
        index = switch (kind) {
            case DIRECT -> new DirectIndex(blocks, requireNonNull(extent), scope);
            case WORD_HASH -> HashIndex.of(blocks, scope);
            case BYTES_HASH -> BytesIndex.of(blocks, scope);
        };
    }

    public IndexKind kind() {
        return kind;
    }

    public int rows() {
        return blocks.rows();
    }

    public int distinct() {
        return index.distinct();
    }

    /** Whether no key that can match repeats. */
    public boolean isUnique() {
        return index.distinct() == blocks.known();
    }

    /** For each indexed row, the one row that stands for its key, or -1. Whoever overwrites it is the last to ask. */
    public Buffer headRows(Scope owner) {
        return blocks.headRows(index, owner);
    }

    /** Writes exactly the head row of each probing row's key, or -1. */
    public void find(Frame probing, long headRows) {
        find(probing, keys.stream().map(Key::probing).toList(), headRows);
    }

    /** As {@link #find(Frame, long)}, for other expressions of the probing keys' types. */
    public void find(Frame probing, List<Expression> values, long headRows) {
        try (Scope scratch = probing.scope().fork()) {
            if (!findByDictionary(probing, values, headRows, scratch)) {
                KeyBlocks.find(index, encoder.encodeProbing(probing, values), headRows, scratch);
            }
        }
    }

    /** Looks a dictionary's values up, rather than each row's, if they are the fewer. */
    private boolean findByDictionary(Frame probing, List<Expression> values, long headRows, Scope scratch) {
        if (values.size() != 1
                || keys.getFirst().nullsEqual()
                || !(values.getFirst() instanceof Reference(Slot slot))
                || slot.field().getDictionary() == null
                || !(probing.column(slot) instanceof CodedColumn coded)) {
            return false;
        }
        Function<Scope, Buffer> lookUp = owner -> findEntries(slot, coded.values(), owner, scratch);
        Buffer found = coded.values().length() < probing.rows()
                ? lookUp.apply(scratch)
                : largeDictionary.headRows(coded.values(), probing.rows(), () -> lookUp.apply(scope));
        if (found != null) {
            Gathering.intsOr(found.address(), coded.rows(scratch).address(), probing.rows(), -1, headRows);
        }
        return found != null;
    }

    private Buffer findEntries(Slot slot, Column dictionary, Scope owner, Scope scratch) {
        int size = dictionary.length();
        Slot entries = new Slot(Fields.dictionaryValues(slot.field()), "dictionary");
        Buffer found = owner.ints(size);
        Frame all = Frame.of(size, Map.of(entries, dictionary), scratch);
        int step = blocks.execution().tuning().morselRows();
        for (int from = 0; from < size; from += step) {
            try (Scope own = scratch.fork()) {
                find(
                        all.take(Selection.range(from, Math.min(step, size - from)), own),
                        List.of(new Reference(entries)),
                        found.address() + 4L * from);
            }
        }
        return found;
    }

    /** The range of a single key's words, if the probing side's type has the same words. */
    public Optional<Comparison.WordRange> range() {
        Type indexed = keys.getFirst().indexed().type();
        Type probing = keys.getFirst().probing().type();
        boolean sameWords = indexed.arrow().equals(probing.arrow())
                || (indexed.kind() == Kind.INTEGER
                        && probing.kind() == Kind.INTEGER
                        && !indexed.isUnsigned()
                        && !probing.isUnsigned());
        return extent != null
                        && keys.size() == 1
                        && !keys.getFirst().nullsEqual()
                        && sameWords
                        && Normalizer.of(indexed).isWords()
                ? Optional.of(new Comparison.WordRange(extent.min(), extent.max()))
                : Optional.empty();
    }

    /** The probing rows whose key may be here: all that are, and a few that are not. */
    public Buffer mayContain(Frame probing, List<Expression> values) {
        Column encoded = encoder.encodeProbing(probing, values);
        return filter().test(
                        index instanceof BytesIndex bytes
                                ? bytes.hash(encoded, probing.scope())
                                : (FixedColumn) encoded,
                        probing.scope());
    }

    /** A table of one of its keys alone, if that is a word and the rows are few. */
    public synchronized @Nullable KeyTable ofOneKey(int part) {
        if (blocks.blocks().size() > FEW_MORSELS || !encoder.canUnpack(part)) {
            return null;
        }
        return ofOneKey.computeIfAbsent(part, _ -> {
            List<Column> words = blocks.blocks().stream()
                    .map(block -> encoder.unpack(part, block, scope))
                    .toList();
            return new KeyTable(
                    List.of(keys.get(part)),
                    encoder.ofOneKey(part),
                    new KeyBlocks(words, rows(), blocks.execution()),
                    scope);
        });
    }

    private synchronized KeyFilter filter() {
        if (filter == null) {
            filter = index instanceof BytesIndex bytes
                    ? new KeyFilter(
                            bytes.hashes(),
                            new Comparing.Extent(Long.MIN_VALUE, Long.MAX_VALUE, false, false),
                            index.distinct(),
                            scope)
                    : new KeyFilter(blocks, requireNonNull(extent), index.distinct(), scope);
        }
        return filter;
    }

    /** As {@link #find(Frame, long)}, for rows of the indexed side. */
    public void findIndexed(Frame indexed, long headRows) {
        try (Scope scratch = indexed.scope().fork()) {
            KeyBlocks.find(index, encoder.encodeIndexed(indexed), headRows, scratch);
        }
    }
}
