"""A query in another dialect, which sqlglot writes once the query's own idioms are replaced."""

import re
from collections.abc import Callable

import sqlglot
from sqlglot import exp

from rulelab.errors import InputError
from rulelab.exports.sql_dialects import Translation
from rulelab.exports.sql_steps import IN_SQLITE
from rulelab.exports.sql_text import ROW

Node = exp.Expr


def translated(query: str, target: Translation) -> str:
    tree, in_sqlite = sqlglot.parse_one(query), sqlglot.parse_one(IN_SQLITE)

    def fill(template: str, value: Node) -> Node:
        filled = sqlglot.parse_one(template, read=target.name)
        return filled.transform(lambda node: value.copy() if node == exp.column("_x") else node)

    def is_text(node: exp.Case) -> Node | None:
        first = node.args["ifs"][0]
        if first.this != in_sqlite:
            return None
        return exp.paren(fill(target.is_text, first.find(exp.Column)))

    def failure(node: exp.Abs) -> Node | None:
        cast = node.find(exp.Cast)
        return fill(target.failure, cast.this) if cast and target.failure else None

    def sqlite_test(node: exp.EQ) -> Node | None:
        return exp.Boolean(this=target.rounds_text) if node == in_sqlite else None

    def collated(node: exp.Cast) -> Node | None:
        if not target.collation or not node.is_type("text"):
            return None
        text = fill("CAST(_x AS CHAR CHARACTER SET utf8mb4)", node.this)
        return exp.Collate(this=text, expression=exp.var(target.collation))

    _replace(tree, exp.Case, is_text)
    _replace(tree, exp.Abs, failure)
    _replace(tree, exp.EQ, sqlite_test)
    _replace(tree, exp.Cast, collated)
    if not target.trims_sets:
        _replace(tree, exp.Trim, _as_pattern)
    if target.plain_names:
        _rename_own_columns(tree)
    try:
        return tree.sql(
            target.name, copy=False, pretty=True, unsupported_level=sqlglot.ErrorLevel.RAISE
        )
    except sqlglot.UnsupportedError as error:
        raise InputError(f"The query cannot be written for {target.name}: {error}") from None


def _replace(tree: Node, kind: type[Node], replacement: Callable[..., Node | None]) -> None:
    """Replace the nodes of a kind, the innermost first."""
    for node in reversed(list(tree.find_all(kind))):
        if (new := replacement(node)) is not None:
            node.replace(new)


def _rename_own_columns(tree: Node) -> None:
    """Give plain names to the columns of the steps. The table's and the result's keep theirs."""
    numbers: dict[str, int] = {}
    for name in list(tree.find_all(exp.Identifier)):
        owner = name.parent
        is_used = isinstance(owner, exp.Column) and owner.table != ROW
        is_made = isinstance(owner, exp.Alias) and owner.parent is not tree
        if name.quoted and (is_used or is_made):
            number = numbers.setdefault(name.name, len(numbers) + 1)
            words = re.findall("[A-Za-z0-9]+", name.name)
            name.set("this", "_".join([f"c{number}", *words]))


def _as_pattern(trim: exp.Trim) -> Node | None:
    """The trimming of any of some characters, where TRIM would take them as one text."""
    if trim.expression is None:
        return None
    listed = (one if one.isalnum() else rf"\x{{{ord(one):x}}}" for one in trim.expression.name)
    run = f"[{''.join(listed)}]+"
    ends = {"LEADING": f"^{run}", "TRAILING": rf"{run}\z"}
    pattern = ends.get(trim.args.get("position") or "", "|".join(ends.values()))
    return exp.Anonymous(
        this="REGEXP_REPLACE",
        expressions=[trim.this, exp.Literal.string(pattern), exp.Literal.string("")],
    )
