package dev.rabbet.engine.key;

import dev.rabbet.engine.expression.Comparison;
import dev.rabbet.engine.expression.Expression;

/**
 * One column of an equality between two inputs.
 *
 * @param indexed its values on the side that is indexed
 * @param probing its values on the side that looks them up
 */
public record Key(Expression indexed, Expression probing, boolean nullsEqual) {
    /** A column against itself. */
    public static Key of(Expression column, boolean nullsEqual) {
        return new Key(column, column, nullsEqual);
    }

    public Key flipped() {
        return new Key(/* indexed= */ probing, /* probing= */ indexed, nullsEqual);
    }

    public Expression comparison() {
        return Comparison.of(nullsEqual ? Comparison.Relation.SAME : Comparison.Relation.EQUAL, probing, indexed);
    }
}
