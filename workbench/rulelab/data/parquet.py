"""Parquet files. Each is read as the frame that pandas makes of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from rulelab.data.frames import open_pandas
from rulelab.data.options import check_cells
from rulelab.data.source import File, Opened, Request
from rulelab.errors import InputError

INDEX = "__index_level_0__"


def open_parquet(file: File, request: Request) -> Opened:
    """One file."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    with _reading(file.origin):
        stored = pq.ParquetFile(pa.BufferReader(pa.py_buffer(file.content)))
        check_cells(file.origin, stored.metadata.num_rows, stored.metadata.num_columns)
        return _source(stored.read(), file.name, file.origin)


def open_parquet_folder(path: Path, request: Request) -> Opened:
    """The files of a folder as one table, as Spark and pandas write it."""
    import pyarrow as pa
    from pyarrow import dataset

    with _reading(str(path)):
        names = (file.relative_to(path) for file in sorted(path.rglob("*.parquet")))
        # What starts with a dot or an underscore is a writer's own, and may be unfinished.
        files = [str(path / name) for name in names if not any(p[0] in "._" for p in name.parts)]
        layout = {"partitioning": "hive", "partition_base_dir": str(path)}
        parts = dataset.dataset(files, **layout)
        schemas = [part.physical_schema for part in parts.get_fragments()]
        if len({frozenset(schema.names) for schema in schemas}) != 1:
            raise InputError(f"{path} must hold Parquet files that all have the same columns.")
        schema = pa.unify_schemas([parts.schema, *schemas], promote_options="permissive")
        check_cells(path, parts.count_rows(), len(schema))
        table = dataset.dataset(files, schema, **layout).to_table()
        # The folders' own columns go first, so that the last column is still the files' last.
        table = table.select(sorted(schema.names, key=schemas[0].names.__contains__))
        return _source(table, path.name.removesuffix(".parquet"), str(path))


@contextmanager
def _reading(origin: str) -> Iterator[None]:
    import pyarrow as pa

    try:
        yield
    except InputError:
        raise
    except (pa.ArrowException, OSError, ValueError, KeyError, TypeError) as error:
        cause = str(error).partition("\n")[0]
        raise InputError(f"{origin} cannot be read as Parquet. {cause}") from None


def _source(table: Any, name: str, origin: str) -> Opened:
    """A named index can be passed on with predictions, but is not learned from."""
    import pandas as pd

    table.validate(full=True)
    # Whole numbers with gaps would become floats, which spoils long ids.
    frame = table.to_pandas(integer_object_nulls=True, date_as_object=False)
    described = (table.schema.pandas_metadata or {}).get("columns", [])
    for column in described:
        # Parquet itself keeps only categories of text.
        if column["pandas_type"] == "categorical" and column["name"] in frame.columns:
            ordered = bool((column.get("metadata") or {}).get("ordered"))
            frame[column["name"]] = pd.Categorical(frame[column["name"]], ordered=ordered)
    index = [level for level in frame.index.names if level is not None and level not in frame]
    source = open_pandas(frame.reset_index(index) if index else frame)
    stored = dict(zip(table.column_names, table.columns, strict=True))
    return replace(
        source,
        name=name,
        origin=origin,
        place=lambda row: f"{origin}, row {row + 1}",
        passive={at for at, one in enumerate(source.header) if at < len(index) or one == INDEX},
        arrow=lambda at: stored.get(source.header[at]),
    )
