"""The databases that a query can be written for."""

from dataclasses import dataclass

from rulelab.errors import InputError, suggest


@dataclass(frozen=True)
class Dialect:
    limit: str = f"LIMIT {10**15} OFFSET 0"
    """A limit that no table reaches, which keeps the database from merging two steps."""
    folds_names: bool = False
    """Whether a name that was given without quotes is found only in lower case."""

    def written(self, query: str) -> str:
        return query


DIALECTS = {
    "sqlite": Dialect(),
    "postgres": Dialect(folds_names=True),
    "duckdb": Dialect(),
}


def dialect_named(name: str | None) -> Dialect:
    """With no name, the one dialect that SQLite, PostgreSQL and DuckDB all run."""
    key = (name or "postgres").lower()
    key = {"postgresql": "postgres"}.get(key, key)
    if key not in DIALECTS:
        raise InputError(f"There is no SQL dialect {name!r}. {suggest(key, DIALECTS)}")
    return DIALECTS[key]
