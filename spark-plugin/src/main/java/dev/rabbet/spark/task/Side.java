package dev.rabbet.spark.task;

import java.io.Serializable;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;

/**
 * One input of a join. To the engine it is a table with Spark's columns, and then one for each operand.
 *
 * @param name that table's, which starts the name of each of its columns
 */
public record Side(String name, List<Attribute> output, List<Operand> operands) implements Serializable {
    public static String column(String side, int position) {
        return side + "_" + position;
    }
}
