package org.apache.spark.sql.execution.exchange;

import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.execution.SparkPlan;
import scala.collection.immutable.IndexedSeq;
import scala.collection.immutable.Seq;

/**
 * What javac sees of Spark's class. It is left out of the jar. The real one has final methods without generic signatures,
 * for which javac refuses every subclass, although the JVM takes them.
 */
public abstract class Exchange extends SparkPlan {
    private static final long serialVersionUID = 1L;

    @Override
    public native Seq<Attribute> output();

    @Override
    public native Seq<SparkPlan> children();

    @Override
    public native SparkPlan withNewChildrenInternal(IndexedSeq<SparkPlan> children);
}
