/** Benchmarks of stream joins. They time long runs with state, so they are programs rather than JMH methods. */
package dev.rabbet.bench.stream;
