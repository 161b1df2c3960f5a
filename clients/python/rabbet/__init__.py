"""Joins for pandas, Polars and pyarrow."""
