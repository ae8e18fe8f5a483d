"""The built-in readers and exporters. They come through the same hooks as anyone's.

Each imports its work on use, so that registering them costs nothing.
"""

from rulelab.data.source import File, Opened, Request
from rulelab.hookspecs import hookimpl
from rulelab.models.model import Model
from rulelab.schemes.components import Exporter, Reader, exporter, reader


@reader(suffixes=(".arff",), has_lines=True)
def arff(file: File, request: Request) -> Opened:
    """Weka's format, dense or sparse."""
    from rulelab.data.arff import open_arff

    return open_arff(file, request)


@reader(suffixes=(".csv", ".tsv", ".txt", ".data"), has_lines=True)
def delimited(file: File, request: Request) -> Opened:
    """Text with a row on each line."""
    from rulelab.data.delimited import open_delimited

    return open_delimited(file, request)


@reader(suffixes=(".dat",), has_lines=True)
def keel(file: File, request: Request) -> Opened:
    """KEEL's variant of ARFF. Others give the same suffix to text with a row on each line."""
    from rulelab.data.arff import is_arff

    return (arff if is_arff(file) else delimited)(file, request)  # type: ignore[no-any-return]


@reader(suffixes=(".tab",), has_lines=True)
def orange(file: File, request: Request) -> Opened:
    """Orange's format, which has each column's type and role in its header."""
    from rulelab.data.orange import open_orange

    return open_orange(file, request)


@reader(suffixes=(".json", ".jsonl", ".ndjson"))
def json(file: File, request: Request) -> Opened:
    """JSON and JSON Lines."""
    from rulelab.data.records import open_json

    return open_json(file, request)


@reader(suffixes=(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"))
def workbook(file: File, request: Request) -> Opened:
    """A sheet of Excel or OpenDocument."""
    from rulelab.data.workbook import open_workbook

    return open_workbook(file, request)


@reader(suffixes=(".parquet",))
def parquet(file: File, request: Request) -> Opened:
    """A Parquet file, as the frame that pandas makes of it."""
    from rulelab.data.parquet import open_parquet

    return open_parquet(file, request)


@exporter
def csv(model: Model) -> str:
    """The rules alone, with their counts."""
    from rulelab.exports.rule_table import as_csv

    return as_csv(model)


@exporter
def sql(model: Model, table: str = "data") -> str | None:
    """A query that adds a prediction to each row of `table`, in SQLite, PostgreSQL and DuckDB."""
    from rulelab.exports.sql import as_sql

    return as_sql(model, table)


@exporter
def pmml(model: Model) -> str | None:
    """A first-match list as a PMML 4.4 rule set."""
    from rulelab.exports.pmml import as_pmml

    return as_pmml(model)


@hookimpl
def register_readers() -> list[Reader]:
    return [arff, delimited, keel, orange, json, workbook, parquet]


@hookimpl
def register_exporters() -> list[Exporter]:
    return [csv, sql, pmml]
