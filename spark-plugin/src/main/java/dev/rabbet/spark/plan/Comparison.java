package dev.rabbet.spark.plan;

import dev.rabbet.spark.column.Encoding;
import dev.rabbet.spark.column.Seqs;
import java.util.Optional;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.BinaryComparison;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Coalesce;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.InSet;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.StringPredicate;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.NumericType;

/** A part of a join's condition, as a comparison of a value of the streamed side with one of the built side. */
record Comparison(Expression streamed, String sign, Expression built) {
    /** None if the engine cannot test it on values that Spark computes for each side alone. */
    static Optional<Comparison> of(Expression test, AttributeSet streamed, AttributeSet built) {
        Comparison found = null;
        if (test.references().subsetOf(streamed)) {
            found = new Comparison(test, "=", Literal.TrueLiteral());
        } else if (test.references().subsetOf(built)) {
            found = new Comparison(Literal.TrueLiteral(), "=", test);
        } else if (test instanceof Not not && not.child() instanceof EqualTo equal) {
            found = new Comparison(equal.left(), "<>", equal.right());
        } else if (test instanceof BinaryComparison compared && !(test instanceof EqualNullSafe)) {
            found = new Comparison(compared.left(), compared.symbol(), compared.right());
        }
        return Optional.ofNullable(found)
                .map(written -> written.reads(streamed, built) ? written : written.mirrored())
                .filter(comparison -> comparison.reads(streamed, built) && comparison.isExact());
    }

    private boolean reads(AttributeSet streamedColumns, AttributeSet builtColumns) {
        return streamed.references().subsetOf(streamedColumns)
                && built.references().subsetOf(builtColumns);
    }

    Comparison mirrored() {
        String mirror = !isInequality() ? sign : isLess() ? sign.replace('<', '>') : sign.replace('>', '<');
        return new Comparison(/* streamed= */ built, mirror, /* built= */ streamed);
    }

    boolean isInequality() {
        return !sign.equals("=") && !sign.equals("<>");
    }

    boolean isLess() {
        return sign.equals("<") || sign.equals("<=");
    }

    /** Whether the engine compares the two values as Spark does. */
    boolean isExact() {
        DataType type = streamed.dataType();
        return type.equals(built.dataType())
                && Encoding.isComparable(type)
                && (Encoding.of(type).isWord() || !isInequality());
    }

    boolean mayFail() {
        return mayFail(streamed) || mayFail(built);
    }

    /** Anything may, but for the few expressions that are known not to. */
    static boolean mayFail(Expression value) {
        boolean isSafe = value instanceof Attribute
                || value instanceof Literal
                || value instanceof BinaryComparison
                || value instanceof And
                || value instanceof Or
                || value instanceof Not
                || value instanceof IsNull
                || value instanceof IsNotNull
                || value instanceof In
                || value instanceof InSet
                || value instanceof Coalesce
                || value instanceof StringPredicate
                || (value instanceof Cast cast
                        && cast.child().dataType() instanceof NumericType
                        && Cast.canUpCast(cast.child().dataType(), cast.dataType()));
        return !isSafe || Seqs.list(value.children()).stream().anyMatch(Comparison::mayFail);
    }
}
