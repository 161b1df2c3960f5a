package dev.rabbet.engine.expression;

import static dev.rabbet.vector.Memory.longAt;

import dev.rabbet.engine.column.BitColumn;
import dev.rabbet.engine.column.Bitmaps;
import dev.rabbet.engine.column.BytesColumn;
import dev.rabbet.engine.column.Column;
import dev.rabbet.engine.column.FixedColumn;
import dev.rabbet.engine.memory.Buffer;
import dev.rabbet.engine.memory.Scope;
import dev.rabbet.engine.run.Frame;
import dev.rabbet.engine.run.Slot;
import dev.rabbet.engine.type.Categories;
import dev.rabbet.engine.type.Integers;
import dev.rabbet.engine.type.Kind;
import dev.rabbet.engine.type.Normalized;
import dev.rabbet.engine.type.Normalizer;
import dev.rabbet.engine.type.Type;
import dev.rabbet.engine.type.WideDecimalNormalizer;
import dev.rabbet.vector.Kernels;
import java.math.BigDecimal;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Two values compared through their {@link Normalizer}. */
public final class Comparison implements Expression {
    /** How they are compared. */
    public enum Relation {
        EQUAL("="),
        NOT_EQUAL("<>"),
        LESS("<"),
        AT_MOST("<="),
        GREATER(">"),
        AT_LEAST(">="),
        SAME("IS NOT DISTINCT FROM"),
        DISTINCT("IS DISTINCT FROM");

        private final String sql;

        Relation(String sql) {
            this.sql = sql;
        }

        public static Optional<Relation> spelled(String operator) {
            for (Relation relation : values()) {
                if (relation.sql.equals(operator)) {
                    return Optional.of(relation);
                }
            }
            return Optional.empty();
        }

        /** The relation with its operands swapped. */
        public Relation flipped() {
            return switch (this) {
                case LESS -> GREATER;
                case AT_MOST -> AT_LEAST;
                case GREATER -> LESS;
                case AT_LEAST -> AT_MOST;
                default -> this;
            };
        }

        public Relation negated() {
            return switch (this) {
                case EQUAL -> NOT_EQUAL;
                case NOT_EQUAL -> EQUAL;
                case LESS -> AT_LEAST;
                case AT_MOST -> GREATER;
                case GREATER -> AT_MOST;
                case AT_LEAST -> LESS;
                case SAME -> DISTINCT;
                case DISTINCT -> SAME;
            };
        }

        public boolean isUpperBound() {
            return this == LESS || this == AT_MOST;
        }

        public boolean isLowerBound() {
            return this == GREATER || this == AT_LEAST;
        }

        private boolean holdsFor(int sign) {
            return switch (this) {
                case EQUAL, SAME -> sign == 0;
                case NOT_EQUAL, DISTINCT -> sign != 0;
                case LESS -> sign < 0;
                case AT_MOST -> sign <= 0;
                case GREATER -> sign > 0;
                case AT_LEAST -> sign >= 0;
            };
        }
    }

    /** The words {@code [low, high]}; none if {@code low > high}. */
    public record WordRange(long low, long high) {
        static final WordRange NONE = new WordRange(1, 0);
    }

    private final Relation relation;
    private final Expression left;
    private final Expression right;
    private final Normalizer normalizer;
    private final boolean rightIsConstant;
    private final @Nullable Slot coded;

    private Comparison(Relation relation, Expression left, Expression right) {
        this.relation = relation;
        this.left = left;
        this.right = right;
        normalizer = Normalizer.of(left.type(), right.type());
        rightIsConstant = right.isConstant();
        coded = PerDistinctValue.codedSlotOf(slots());
    }

    /** A comparison as a user means it: each operand is first read as its neighbour's type demands. */
    public static Comparison of(Relation relation, Expression first, Expression second) {
        boolean orders = relation.isLowerBound() || relation.isUpperBound();
        Expression left = beside(first, second.type(), orders);
        Expression right = beside(second, first.type(), orders);
        Comparison ofValues = ofValues(relation, left, right);
        if (!orders) {
            return ofValues;
        }
        Ranks.check(List.of(left, right));
        List<Categories> categories = Ranks.common(List.of(left, right));
        return categories.isEmpty()
                ? ofValues
                : ofValues(relation, Ranks.of(left, categories), Ranks.of(right, categories));
    }

    private static Expression beside(Expression operand, Type neighbour, boolean orders) {
        Expression read = Conversions.beside(operand, neighbour);
        if (read.type().kind() == Kind.BOOLEAN && neighbour.kind().isNumber()) {
            return Conversions.cast(read, Type.INT64);
        }
        if (neighbour.isUuid() && read.type().isPlainText()) {
            return orders ? Conversions.cast(read, Type.UUID) : Conversions.uuidKey(read);
        }
        return read;
    }

    /**
     * A comparison of the values as they are, such as the planner derives from another. The operands may come out
     * swapped: the left one is the normalizer's anchor, and a constant stands on the right.
     */
    public static Comparison ofValues(Relation relation, Expression left, Expression right) {
        boolean leftIsConstant = left.slots().isEmpty();
        boolean swap = leftIsConstant == right.slots().isEmpty()
                ? !Normalizer.of(left.type(), right.type()).isWords()
                : leftIsConstant;
        return swap ? new Comparison(relation.flipped(), right, left) : new Comparison(relation, left, right);
    }

    public Relation relation() {
        return relation;
    }

    public Expression left() {
        return left;
    }

    public Expression right() {
        return right;
    }

    public Comparison negated() {
        return new Comparison(relation.negated(), left, right);
    }

    /** This comparison with its operand over the first slots on the left, if the other is over the second. */
    public Optional<Comparison> between(Set<Slot> leftSlots, Set<Slot> rightSlots) {
        if (left.isOver(leftSlots) && right.isOver(rightSlots)) {
            return Optional.of(this);
        }
        return right.isOver(leftSlots) && left.isOver(rightSlots)
                ? Optional.of(new Comparison(relation.flipped(), /* left= */ right, /* right= */ left))
                : Optional.empty();
    }

    @Override
    public Type type() {
        return Type.BOOLEAN;
    }

    @Override
    public List<Expression> operands() {
        return List.of(left, right);
    }

    @Override
    public Column evaluate(Frame frame) {
        Column shared = PerDistinctValue.evaluate(this, coded, frame);
        if (shared != null) {
            return shared;
        }
        Scope scope = frame.scope();
        if (testsEqualityWithText()) {
            Column values = Texts.unflattened(left, frame);
            BytesColumn wanted =
                    normalizer.other(right.evaluateOnce(scope), scope).bytes();
            Buffer equal = new Texts(values, scope).equalTo(wanted.addressOf(0), wanted.lengthOf(0), scope);
            return withNulls(
                    relation.holdsFor(0) ? equal : Bitmaps.not(equal, frame.rows(), scope), values, wanted, scope);
        }
        if (normalizer instanceof WideDecimalNormalizer && right.type().kind().isNumber()) {
            return compareWideDecimals(frame);
        }
        Column values = left.evaluate(frame);
        if (rightIsConstant && values instanceof FixedColumn ints && areOwnWords(ints)) {
            Normalized constant = normalizer.other(right.evaluateOnce(scope), scope);
            return withNulls(compareWithConstant(ints, constant, scope), ints, constant.column(), scope);
        }
        Normalized first = normalizer.anchor(values, scope);
        return compare(
                first,
                normalizer.other(rightIsConstant ? right.evaluateOnce(scope) : right.evaluate(frame), scope),
                scope);
    }

    /** Whether they are 32-bit values that normalizing would only widen. */
    private boolean areOwnWords(FixedColumn values) {
        Type type = left.type();
        return values.width() == 4 && (type.kind() == Kind.DATE || (type.kind() == Kind.INTEGER && !type.isUnsigned()));
    }

    private boolean testsEqualityWithText() {
        return rightIsConstant && left.type().kind().isBytes() && !relation.isLowerBound() && !relation.isUpperBound();
    }

    /** Whether it costs so little for a row that leaving rows out of it is seldom worth the trouble. */
    boolean isCheap(Frame frame) {
        return left instanceof Reference(Slot first)
                && frame.isAtHand(first)
                && (normalizer.isWords() || coded != null || testsEqualityWithText())
                && (rightIsConstant || (right instanceof Reference(Slot second) && frame.isAtHand(second)));
    }

    /** A wide type's values nearly always fit words all the same. */
    private Column compareWideDecimals(Frame frame) {
        Scope scope = frame.scope();
        Integers first = left.integers(frame);
        Integers second =
                rightIsConstant ? Integers.of(right.type(), right.evaluateOnce(scope), scope) : right.integers(frame);
        BigDecimal unit = left.type().unit().min(right.type().unit());
        Normalized firstWords = inUnit(first, unit, scope);
        Normalized secondWords = inUnit(second, unit, scope);
        return firstWords != null && secondWords != null
                ? compare(firstWords, secondWords, scope)
                : compare(
                        normalizer.anchor(first.stored(scope), scope),
                        normalizer.other(second.stored(scope), scope),
                        scope);
    }

    private static @Nullable Normalized inUnit(Integers values, BigDecimal unit, Scope scope) {
        Buffer words = values.times(Integers.ratio(values.type().unit(), unit), scope);
        return words == null
                ? null
                : new Normalized(
                        FixedColumn.ofWords(values.length(), values.column().validity(), words), null);
    }

    private Column compare(Normalized first, Normalized second, Scope scope) {
        Buffer bits;
        if (first.column() instanceof BytesColumn bytes) {
            bits = compareBytes(bytes, second.bytes(), scope);
        } else {
            bits = rightIsConstant
                    ? compareWithConstant(first.words(), second, scope)
                    : compareWords(first.words(), second, scope);
        }
        return withNulls(bits, first.column(), second.column(), scope);
    }

    /** @param bits the verdicts of the rows where neither value is null */
    private Column withNulls(Buffer bits, Column first, Column second, Scope scope) {
        int rows = first.length();
        Buffer firstKnown = first.validity();
        Buffer secondKnown = second.validity();
        if (rightIsConstant) {
            secondKnown = second.isNull(0) ? scope.bits(rows, false) : null;
        }
        Buffer known = Bitmaps.and(firstKnown, secondKnown, rows, scope);
        if (known == null || (relation != Relation.SAME && relation != Relation.DISTINCT)) {
            return new BitColumn(rows, known, bits);
        }
        Buffer bothNull = Bitmaps.within(
                Bitmaps.not(firstKnown, rows, scope), Bitmaps.not(secondKnown, rows, scope), rows, scope);
        Buffer equal =
                Bitmaps.within(relation == Relation.SAME ? bits : Bitmaps.not(bits, rows, scope), known, rows, scope);
        Buffer same = Bitmaps.or(equal, bothNull, rows, scope);
        return new BitColumn(rows, null, relation == Relation.SAME ? same : Bitmaps.not(same, rows, scope));
    }

    private Buffer compareBytes(BytesColumn first, BytesColumn second, Scope scope) {
        int step = rightIsConstant ? 0 : 1;
        if (relation.isLowerBound() || relation.isUpperBound()) {
            return Bitmaps.where(
                    first.length(), row -> relation.holdsFor(first.compare(row, second, step * row)), scope);
        }
        Buffer equal = first.equalRows(second, step, scope);
        return relation.holdsFor(0) ? equal : Bitmaps.not(equal, first.length(), scope);
    }

    private Buffer compareWords(FixedColumn first, Normalized normalized, Scope scope) {
        int rows = first.length();
        long words = first.address();
        long second = normalized.words().address();
        if (normalized.residues() != null) {
            return Bitmaps.where(
                    rows,
                    row -> {
                        int sign = Long.compare(longAt(words, row), longAt(second, row));
                        return relation.holdsFor(sign == 0 ? -normalized.residue(row) : sign);
                    },
                    scope);
        }

        Buffer bits = scope.bits(rows);
        switch (relation) {
            case LESS, AT_LEAST -> Kernels.comparing().less(words, second, rows, bits.address());
            case GREATER, AT_MOST -> Kernels.comparing().less(second, words, rows, bits.address());
            default -> Kernels.comparing().equal(words, second, rows, bits.address());
        }
        return switch (relation) {
            case LESS, GREATER, EQUAL, SAME -> bits;
            default -> Bitmaps.not(bits, rows, scope);
        };
    }

    /** @param words normalized, or 32-bit values that {@link #areOwnWords} */
    private Buffer compareWithConstant(FixedColumn words, Normalized constant, Scope scope) {
        boolean inverse = relation == Relation.NOT_EQUAL || relation == Relation.DISTINCT;
        WordRange range = range(inverse ? Relation.EQUAL : relation, constant);
        Buffer bits = scope.bits(words.length(), false);
        if (words.width() == 4) {
            long low = Math.max(range.low(), Integer.MIN_VALUE);
            long high = Math.min(range.high(), Integer.MAX_VALUE);
            if (low <= high) {
                Kernels.comparing().intsBetween(words.address(), words.length(), (int) low, (int) high, bits.address());
            }
        } else if (range.low() <= range.high()) {
            Kernels.comparing().between(words.address(), words.length(), range.low(), range.high(), bits.address());
        }
        return inverse ? Bitmaps.not(bits, words.length(), scope) : bits;
    }

    private static WordRange range(Relation relation, Normalized constant) {
        long word = longAt(constant.words().address(), 0);
        boolean wordHolds = relation.holdsFor(-constant.residue(0));
        if (relation.isUpperBound()) {
            return !wordHolds && word == Long.MIN_VALUE
                    ? WordRange.NONE
                    : new WordRange(Long.MIN_VALUE, wordHolds ? word : word - 1);
        }
        if (relation.isLowerBound()) {
            return !wordHolds && word == Long.MAX_VALUE
                    ? WordRange.NONE
                    : new WordRange(wordHolds ? word : word + 1, Long.MAX_VALUE);
        }
        return wordHolds ? new WordRange(word, word) : WordRange.NONE;
    }

    /** Whether this holds a column above, below or at a constant. */
    public boolean boundsAColumn() {
        return left instanceof Reference
                && rightIsConstant
                && (relation == Relation.EQUAL || relation.isLowerBound() || relation.isUpperBound());
    }

    /** The column's normalized words outside which this is not true; if it {@link #boundsAColumn} in words. */
    public Optional<WordRange> columnRange(Scope scope) {
        if (!boundsAColumn()
                || !normalizer.isWords()
                || (left.type().kind() == Kind.DECIMAL && right.type().kind() == Kind.FLOAT)) {
            return Optional.empty();
        }
        Normalized constant = normalizer.other(right.evaluateOnce(scope), scope);
        return Optional.of(constant.column().isNull(0) ? WordRange.NONE : range(relation, constant));
    }

    @Override
    public boolean equals(@Nullable Object other) {
        return other instanceof Comparison that
                && relation == that.relation
                && left.equals(that.left)
                && right.equals(that.right);
    }

    @Override
    public int hashCode() {
        return Objects.hash(relation, left, right);
    }

    @Override
    public String toString() {
        return left + " " + relation.sql + " " + right;
    }
}
