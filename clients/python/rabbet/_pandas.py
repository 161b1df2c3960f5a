"""pandas' rules: NaN is null, a named index is columns, and no integer turns into a float."""

from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from rabbet._columns import Column, Values, input_column
from rabbet._gather import in_parallel
from rabbet.errors import InvalidRequestError

_NOT_A_TIME = -(2**63)

_NULLABLE: dict[pa.DataType, Any] = {
    pa.bool_(): pd.BooleanDtype(),
    **{
        pa.from_numpy_dtype(np.dtype(name.lower())): pd.api.types.pandas_dtype(name)
        for name in ("Int8", "Int16", "Int32", "Int64", "UInt8", "UInt16", "UInt32", "UInt64")
    },
}


def columns_of(frame: "pd.DataFrame | pd.Series[Any]") -> list[Column]:
    frame = frame.to_frame() if isinstance(frame, pd.Series) else frame
    flat = frame.reset_index(drop=True)
    named = [(str(name), series) for name, series in flat.items()]
    levels = []
    for position, name in enumerate(frame.index.names):
        if name is not None:
            level = pd.Series(frame.index.get_level_values(position))
            twins = [series for other, series in named if other == str(name)]
            if not twins:
                levels.append((str(name), level))
            elif not level.equals(twins[0]):
                raise InvalidRequestError(f'the index and a column are both named "{name}" but differ; rename one')
    return [_column(name, series) for name, series in levels + named]


def _column(name: str, series: "pd.Series[Any]") -> Column:
    try:
        values = _values(series)
    except (pa.ArrowException, OverflowError, TypeError) as failure:
        raise InvalidRequestError(f'the column "{name}" has no one Arrow type: {failure.args[0]}') from None
    return input_column(pa.field(name, values.type), values, series)


def _values(series: "pd.Series[Any]") -> Values:
    is_numpy_float = isinstance(series.dtype, np.dtype) and series.dtype.kind == "f"
    if is_numpy_float and not np.isnan(_least(series.to_numpy())):
        return pa.chunked_array([pa.array(series.to_numpy())])
    if isinstance(series.dtype, np.dtype | pd.DatetimeTZDtype) and series.dtype.kind in "mM":
        ticks = series.array.view("int64")
        if _least(ticks) != _NOT_A_TIME:
            return pa.chunked_array([pa.array(ticks).view(pa.array(series.iloc[:0]).type)])
    converted = pa.array(series, from_pandas=True)
    values: Values = converted if isinstance(converted, pa.ChunkedArray) else pa.chunked_array([converted])
    if values.type in (pa.float32(), pa.float64()) and not is_numpy_float:
        values = pc.call_function("if_else", [pc.is_nan(values), pa.scalar(None, values.type), values])
    return values


def _least(numbers: Any) -> Any:
    """NaN or NaT if there is one, which is found several times faster than pyarrow builds the bitmap of none."""
    parts = np.array_split(numbers, pa.cpu_count())
    return np.min(in_parallel(lambda part: part.min(initial=0), parts, len(numbers)))


def frame_of(columns: list[Column]) -> pd.DataFrame:
    series = in_parallel(_series, columns, rows=len(columns[0].values) if columns else 0)
    return pd.DataFrame({column.field.name: one for column, one in zip(columns, series, strict=True)}, copy=False)


def _series(column: Column) -> "pd.Series[Any]":
    values, source = column.values, column.source
    original: pd.Series[Any] | None = None if source is None else source.native
    if source is not None and values is source.values:
        if original is None:
            return _by_arrow_type(pa.chunked_array([pa.concat_arrays(values.chunks)]) if len(values) else values)
        # Only pandas 3 keeps a write to the result from showing in the input.
        return original.copy(deep=pd.__version__.startswith("2."))
    if original is None:
        return _by_arrow_type(values)
    dtype: Any = original.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        # Equal dtypes may order their categories differently, so astype would not do.
        return _by_arrow_type(values).astype("category").cat.set_categories(dtype.categories, ordered=dtype.ordered)
    if hasattr(dtype, "__from_arrow__") and not isinstance(dtype, pd.DatetimeTZDtype | pd.IntervalDtype):
        return pd.Series(dtype.__from_arrow__(values), copy=False)
    if dtype == np.dtype(object):
        return pd.Series(_objects(values), dtype=object, copy=False)
    return _by_arrow_type(values)


def _objects(values: Values) -> Any:
    if pa.types.is_string(values.type):
        return values.to_numpy()
    return np.fromiter(values.to_pylist(), dtype=object, count=len(values))


def _by_arrow_type(values: Values) -> "pd.Series[Any]":
    kind = values.type
    if values.null_count and kind in _NULLABLE:
        return pd.Series(_NULLABLE[kind].__from_arrow__(values), copy=False)
    if getattr(kind, "extension_name", None) == "pandas.interval":
        # pandas would read the ends of a null interval as values.
        intervals: Any = values.combine_chunks()
        lows, highs = (end.to_pandas() for end in intervals.storage.flatten())
        return pd.Series(pd.arrays.IntervalArray.from_arrays(lows, highs, closed=intervals.type.closed))
    if pa.types.is_nested(kind):
        # pyarrow would make floats of the integers inside, if one is null.
        return pd.Series(_objects(values), dtype=object, copy=False)
    if values.num_chunks == 1 and _is_plain(kind) and len(values):
        return pd.Series(_writable(values.chunk(0)), copy=False)
    series: pd.Series[Any] = values.to_pandas()
    return series.copy() if isinstance(series.dtype, pd.CategoricalDtype | pd.DatetimeTZDtype) else series


def _is_plain(kind: pa.DataType) -> bool:
    """Whether numpy lays the type out as Arrow does."""
    is_time = pa.types.is_duration(kind) or (isinstance(kind, pa.TimestampType) and kind.tz is None)
    return is_time or pa.types.is_integer(kind) or pa.types.is_floating(kind)


def _writable(values: Any) -> Any:
    """pyarrow would hand these over read-only, or copied. Gathered columns own their memory, and need no copy."""
    validity, data = values.buffers()
    array = np.frombuffer(data, values.type.to_pandas_dtype(), values.offset + len(values))[values.offset :]
    if not (data.is_mutable and data.parent is None):
        array = array.copy()
    if values.null_count:
        bits = np.unpackbits(~np.frombuffer(validity, np.uint8), count=values.offset + len(values), bitorder="little")
        array[np.flatnonzero(bits[values.offset :].view(bool))] = np.nan if array.dtype.kind == "f" else "NaT"
    return array
