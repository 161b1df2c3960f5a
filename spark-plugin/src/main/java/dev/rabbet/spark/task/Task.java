package dev.rabbet.spark.task;

import dev.rabbet.spark.column.HeapBatch;
import java.io.Serializable;
import java.util.Iterator;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** What each task of a join is sent. */
public interface Task extends Serializable {
    /** Joins one partition of each side. Whatever it holds is freed when the task ends, at the latest. */
    Iterator<ColumnarBatch> run(Iterator<HeapBatch> streamedRows, Iterator<HeapBatch> builtRows, SQLMetric spilled);
}
