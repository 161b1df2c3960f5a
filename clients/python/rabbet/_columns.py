"""The user's tables as Arrow columns that remember where they came from."""

from dataclasses import dataclass
from typing import Any, TypeAlias

import pyarrow as pa

from rabbet.options import Library

Values: TypeAlias = "pa.ChunkedArray[Any]"
Field: TypeAlias = "pa.Field[Any]"


@dataclass(frozen=True, eq=False)
class Column:
    """One column of an input or a result.

    `source` is the input column whose dtype a result's column should have. `native` is an input's pandas Series, for
    the dtype that Arrow does not record.
    """

    field: Field
    values: Values
    source: "Column | None" = None
    native: Any = None

    @property
    def has_categories(self) -> bool:
        return self.native is not None and self.native.dtype.name == "category"


@dataclass(frozen=True, eq=False)
class Input:
    """A frame that a request names."""

    library: Library
    columns: list[Column]
    rows: int

    def to_table(self) -> pa.Table:
        return table_of(self.columns)


def input_column(field: Field, values: Values, native: Any = None) -> Column:
    kind: Any = values.type
    if pa.types.is_dictionary(kind) and isinstance(kind.value_type, pa.BaseExtensionType):
        # Such as the bins of pandas.cut. Arrow's wire format cannot tell a dictionary of them from the reverse.
        chunks: list[Any] = values.chunks or [pa.nulls(0, kind)]
        values = pa.chunked_array([chunk.dictionary_decode() for chunk in chunks])
    return Column(field.with_type(values.type), values, native=native)


def columns_of(table: pa.Table) -> list[Column]:
    return [input_column(field, values) for field, values in zip(table.schema, table.columns, strict=True)]


def table_of(columns: list[Column]) -> pa.Table:
    return pa.Table.from_arrays(
        [column.values for column in columns], schema=pa.schema([column.field for column in columns])
    )
