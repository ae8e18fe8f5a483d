"""The databases that a query can be written for, and what each needs beyond sqlglot."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from rulelab.errors import InputError, suggest

NO_LIMIT = f"LIMIT {10**15} OFFSET 0"


@dataclass(frozen=True)
class Translation:
    """In its templates, `_x` stands for an expression of the query."""

    name: str
    """The dialect's name in sqlglot."""
    is_text: str
    """Whether the column `_x` holds text."""
    failure: str = ""
    """An error with the message `_x`, or NULL if that is; empty if the query's own will do."""
    collation: str = ""
    """That under which texts are equal only if they are the same, unless that is the default."""
    trims_sets: bool = True
    """Whether TRIM takes its characters one by one."""
    rounds_text: bool = False
    """Whether the text of a stored number may lack some of its digits."""
    plain_names: bool = False
    """Whether a column's name may have only letters, digits and underscores."""


@dataclass(frozen=True)
class Dialect:
    translation: Translation | None = None
    """None if the database runs the query as that is built."""
    limit: str = ""
    """What keeps the database from merging two steps, if it needs to be kept."""
    fold: Callable[[str], str] = str
    """What the database does to the letters of a name that has no quotes."""
    pads_join: bool = False
    """Whether it must be led to make an index for the join; see `Steps.pad`."""
    digest: str = ""
    """A function that shortens the join's key, if a long one would get no index."""

    def unquoted(self, name: str) -> str:
        """A name as it is stored if it was given without quotes, where it could be so given."""
        if not re.fullmatch(r"[^\W\d][\w$]*", name):
            return name
        return re.sub("[A-Za-z]+", lambda letters: self.fold(letters[0]), name)


DIALECTS = {
    "sqlite": Dialect(limit=NO_LIMIT, pads_join=True),
    "postgres": Dialect(limit=NO_LIMIT, fold=str.lower),
    "duckdb": Dialect(limit=NO_LIMIT),
    "mysql": Dialect(
        Translation(
            "mysql",
            "COLLATION(_x) <> 'binary'",
            # MariaDB obeys only the first comment, and MySQL only the second.
            collation="/*M! utf8mb4_nopad_bin */ /*!80017 utf8mb4_0900_bin */",
            trims_sets=False,
        ),
        NO_LIMIT,
        digest="MD5",
    ),
    "spark": Dialect(
        Translation(
            "spark", "TYPEOF(_x) = 'string'", "IF(_x IS NULL, NULL, CAST(RAISE_ERROR(_x) AS INT))"
        )
    ),
    "bigquery": Dialect(
        Translation(
            "bigquery",
            "TYPEOF(_x) = 'STRING'",
            "IF(_x IS NULL, NULL, ERROR(_x))",
            rounds_text=True,
            plain_names=True,
        )
    ),
    "snowflake": Dialect(
        Translation("snowflake", "SYSTEM$TYPEOF(_x) LIKE 'VARCHAR%'", rounds_text=True),
        fold=str.upper,
    ),
}
_SYNONYMS = {"postgresql": "postgres", "mariadb": "mysql"}


def dialect_named(name: str | None) -> Dialect:
    """With no name, the dialect that SQLite, PostgreSQL and DuckDB all run."""
    if name is None:
        return replace(DIALECTS["postgres"], pads_join=True)
    if (key := str(name).lower()) in ("tsql", "mssql", "sqlserver"):
        raise InputError(
            "There is no query for SQL Server, which would round numbers as it reads them and"
            " ignore spaces as it compares labels. Export to python or pmml instead."
        )
    if (key := _SYNONYMS.get(key, key)) not in DIALECTS:
        raise InputError(f"There is no SQL dialect {name!r}. {suggest(key, DIALECTS)}")
    return DIALECTS[key]
