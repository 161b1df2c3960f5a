"""Frames of any library to Arrow, and back. pandas and Polars are imported only by those who use them."""

import sys
from typing import Any

import pyarrow as pa

from rabbet._columns import Column, Input, columns_of, table_of
from rabbet.errors import InvalidRequestError
from rabbet.options import Library


def _is(value: object, module: str, *classes: str) -> bool:
    return module in sys.modules and isinstance(value, tuple(getattr(sys.modules[module], name) for name in classes))


def is_frame(value: object) -> bool:
    return hasattr(value, "__arrow_c_stream__") or _is(value, "polars", "LazyFrame")


def read(frame: Any) -> Input:
    if not is_frame(frame):
        raise InvalidRequestError(f"a table must be a pandas, Polars or Arrow frame, not a {type(frame).__name__}")
    if _is(frame, "pandas", "DataFrame", "Series"):
        from rabbet import _pandas

        return Input("pandas", _pandas.columns_of(frame), len(frame))
    if _is(frame, "polars", "DataFrame", "LazyFrame"):
        table = (frame.collect() if _is(frame, "polars", "LazyFrame") else frame).to_arrow()
        return Input("polars", columns_of(table), table.num_rows)
    try:
        table = frame if isinstance(frame, pa.Table) else pa.table(frame)
    except pa.ArrowException as failure:
        raise InvalidRequestError(f"the {type(frame).__name__} cannot be read as a table: {failure}") from None
    return Input("pyarrow", columns_of(table), table.num_rows)


def write(columns: list[Column], library: Library) -> Any:
    match library:
        case "pandas":
            from rabbet import _pandas

            return _pandas.frame_of(columns)
        case "polars":
            import polars

            return polars.from_arrow(table_of(columns), rechunk=False)
        case "pyarrow":
            return table_of(columns)
    raise InvalidRequestError(f'output must be "pandas", "polars" or "pyarrow", not {library!r}')
