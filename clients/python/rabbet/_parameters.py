"""The values of a statement's `?` marks, and a delete's version, as JSON that loses nothing of them."""

import datetime
import math
import uuid
from collections.abc import Iterable, Mapping
from decimal import Decimal
from typing import Any

from rabbet._json import Json, nanoseconds
from rabbet._libraries import is_a
from rabbet.errors import InvalidRequestError

_MOST_DIGITS = 76


def encoded(parameters: Any) -> list[Json]:
    if isinstance(parameters, str | bytes | Mapping | set) or not isinstance(parameters, Iterable):
        raise InvalidRequestError(f"parameters must be a list, one for each ?, not a {type(parameters).__name__}")
    values = []
    for number, value in enumerate(parameters, start=1):
        try:
            values.append(_value(value))
        except (TypeError, ValueError) as failure:
            raise InvalidRequestError(f"parameter {number} cannot be sent: {failure}") from None
    return values


def version(value: Any) -> Json:
    """A number as it is, text as the SQL that it is, and any other value as SQL for it."""
    try:
        sent = _value(value)
    except (TypeError, ValueError) as failure:
        raise InvalidRequestError(f"the version cannot be sent: {failure}") from None
    match sent:
        # A literal keeps its nanoseconds, which a cast would round.
        case {"type": "TIMESTAMP" | "TIMESTAMPTZ", "value": text}:
            return f"TIMESTAMP '{text}'"
        case {"type": sql_type, "value": text}:
            return f"CAST('{text}' AS {sql_type})"
    return sent


def _typed(sql_type: str, text: str) -> Json:
    return {"type": sql_type, "value": text}


def _value(value: Any) -> Json:
    if is_a(value, "numpy", "datetime64", "timedelta64"):
        return _numpy_time(value)
    if is_a(value, "numpy", "generic"):
        value = value.item()
    elif is_a(value, "pyarrow", "Scalar"):
        value = value.as_py()
    if value is None or type(value).__name__ in ("NAType", "NaTType"):
        return None
    match value:
        case bool() | str() | {"type": str()}:
            return value
        case int():
            if abs(value) >= 10**_MOST_DIGITS:
                raise ValueError(f"no type holds an integer of more than {_MOST_DIGITS} digits")
            return value
        case float():
            # JSON has no NaN or infinity, and a reader of it may lose the sign of a zero.
            return value if math.isfinite(value) and value != 0 else _typed("DOUBLE", repr(value))
        case Decimal():
            return _decimal(value)
        case bytes() | bytearray() | memoryview():
            return _typed("BLOB", "".join(f"\\x{byte:02X}" for byte in bytes(value)))
        case uuid.UUID():
            return _typed("UUID", str(value))
        case datetime.datetime():
            return _typed("TIMESTAMP" if value.utcoffset() is None else "TIMESTAMPTZ", value.isoformat())
        case datetime.date():
            return _typed("DATE", value.isoformat())
        case datetime.time():
            if value.tzinfo is not None:
                raise ValueError("no type holds a time of day with a zone")
            return _typed("TIME", value.isoformat())
        case datetime.timedelta():
            return _typed("INTERVAL", nanoseconds(value))
    raise TypeError(f"SQL has no value like a {type(value).__name__}")


def _decimal(value: Decimal) -> Json:
    _, digits, exponent = value.as_tuple()
    if not isinstance(exponent, int):
        return _typed("DOUBLE", repr(float(value)))
    scale = max(0, -exponent)
    precision = max(1, len(digits) + exponent) + scale
    if precision > _MOST_DIGITS:
        raise ValueError(f"no type holds a decimal of more than {_MOST_DIGITS} digits")
    return _typed(f"DECIMAL({precision},{scale})", f"{value:f}")


def _numpy_time(value: Any) -> Json:
    import numpy as np

    if np.isnat(value):
        return None
    unit, step = np.datetime_data(value.dtype)
    if isinstance(value, np.datetime64):
        if unit in ("Y", "M", "W", "D"):
            return _typed("DATE", str(value.astype("datetime64[D]")))
        return _typed("TIMESTAMP", str(value.astype("datetime64[s]") if unit in ("h", "m") else value))
    if unit not in ("W", "D", "h", "m", "s", "ms", "us", "ns"):
        raise ValueError(f"a timedelta64 in {unit} is no whole number of nanoseconds")
    length = int(np.array(1, f"timedelta64[{unit}]").astype("timedelta64[ns]").astype(np.int64))
    return _typed("INTERVAL", f"{int(value.astype(np.int64)) * step * length}ns")
