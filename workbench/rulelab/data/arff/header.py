"""The declarations of an ARFF file: cleaned line by line, then read by liac-arff."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from urllib import parse

import arff

from rulelab.data.arff.columns import Column, DateColumn, NominalColumn, NumericColumn, StringColumn
from rulelab.data.arff.dates import DatePattern
from rulelab.data.arff.tokens import split, unquote
from rulelab.data.text import LineError
from rulelab.errors import InputError, suggest
from rulelab.text import excerpt

KEYWORDS = ("@relation", "@attribute", "@data")
KEEL_KEYWORDS = ("@input", "@output")
TYPES = ("numeric", "real", "integer", "string", "date")


@dataclass(frozen=True)
class Header:
    """The declared columns, the number of the @data line, and what follows @data on it."""

    columns: list[Column]
    line: int
    rest: str
    roles: dict[str, list[str]]
    """The names that follow KEEL's @inputs and @outputs."""


def read_header(file: Iterable[str]) -> Header:
    """Read up to and including the @data line."""
    lines = _CleanLines(file)
    try:
        declared = arff.load(lines, encode_nominal=True, return_type=arff.DENSE_GEN)["attributes"]
    except arff.ArffException as error:
        raise LineError(lines.number, _explain(error, lines.tokens)) from None
    except InputError as error:
        raise LineError(lines.number, error) from None

    def column(name: str, kind: str | list[str]) -> Column:
        if isinstance(kind, list):
            return NominalColumn(name, [parse.unquote(label) for label in kind])
        if name in lines.dates:
            return DateColumn(name, lines.dates[name])
        return StringColumn(name) if kind == "STRING" else NumericColumn(name)

    columns = [column(parse.unquote(name), kind) for name, kind in declared]
    return Header(columns, lines.number, " ".join(lines.tokens[1:]), lines.roles)


class _CleanLines:
    """The header's declarations, in the plain form that liac-arff reads rightly.

    Comments, ranges and attribute weights are dropped, and names and labels percent-encoded.
    liac-arff has no dates, so those pass as numbers and leave their patterns in `dates`.
    `number` and `tokens` describe the latest line.
    """

    def __init__(self, file: Iterable[str]) -> None:
        self.file = file
        self.number = 1
        self.tokens: list[str] = []
        self.dates: dict[str, DatePattern] = {}
        self.roles: dict[str, list[str]] = {}

    def __iter__(self) -> Iterator[str]:
        for number, line in enumerate(self.file, 1):
            self.number = number
            if not (tokens := split(line)):
                continue
            keyword = tokens[0].lower()
            if not self.tokens and keyword != "@relation":
                raise InputError(f"an ARFF file starts with @relation, not {excerpt(tokens[0])}.")
            self.tokens = tokens
            if keyword == "@attribute":
                yield self._attribute(tokens[1:])
            elif keyword in KEYWORDS:
                yield f"{keyword} _"
            elif not keyword.startswith("@"):
                raise InputError(
                    f"expected @attribute or @data, not {excerpt(tokens[0])}. "
                    "Rows must follow a @data line, and a comment must start with %."
                )
            elif keyword.removesuffix("s") in KEEL_KEYWORDS:
                self.roles.setdefault(keyword.removesuffix("s"), []).extend(
                    map(unquote, tokens[1:])
                )
            else:
                raise InputError(
                    f"unknown keyword {excerpt(keyword)}. {suggest(keyword, KEYWORDS)}"
                )
        raise InputError("the file has no @data line." if self.tokens else "the file is empty.")

    def _attribute(self, tokens: list[str]) -> str:
        if len(tokens) < 2 or tokens[0] in ("{", "}"):
            raise InputError("@attribute needs a name and a type, as in: @attribute age numeric")
        name, kind, rest = unquote(tokens[0]), unquote(tokens[1]).lower(), tokens[2:]
        if tokens[1] == "{":
            kind = "{" + ",".join(map(_protect, _labels(name, rest))) + "}"
        elif kind == "date":
            given = rest and rest[0] != "{"
            self.dates[name] = DatePattern(unquote(rest[0])) if given else DatePattern()
            kind = "numeric"
        else:
            # KEEL writes a range right after the type: real[0,1].
            kind = parse.quote(kind.partition("[")[0]) or "?"
        return f"@attribute {_protect(name)} {kind}"


def _protect(text: str) -> str:
    return f"'{parse.quote(text)}'"


def _labels(name: str, tokens: list[str]) -> list[str]:
    if "}" not in tokens or "{" in tokens[: tokens.index("}")]:
        raise InputError(
            f"the labels of {name!r} lack a closing }} on this line. "
            "A label that holds %, a brace or a quote must be quoted."
        )
    labels = [unquote(token) for token in tokens[: tokens.index("}")]]
    for label, times in Counter(labels).items():
        if times > 1:
            raise InputError(
                f"{name!r} declares the label {excerpt(label)} more than once. "
                "Remove the repeat, or quote the labels that hold a space."
            )
    return labels


def _explain(error: Exception, tokens: list[str]) -> str:
    """liac-arff's objection to a declaration, in the file's own words."""
    if isinstance(error, arff.BadLayout):
        return f"{tokens[0]} is out of place. The order is @relation, each @attribute, @data."
    name, kind = unquote(tokens[1]), unquote(tokens[2])
    if isinstance(error, arff.BadAttributeName):
        return f"the attribute {name!r} is declared twice. Rename one of them."
    if kind.lower() == "relational":
        return f"{name!r} is a relational attribute, and those are not supported."
    if any(token.lower() in (*TYPES, "{") for token in tokens[3:]):
        return f"{name!r} has the unknown type {excerpt(kind)}. Quote a name that holds a space."
    return (
        f"{name!r} has the unknown type {excerpt(kind)}. {suggest(kind, TYPES)} "
        "A nominal attribute lists its labels: {yes,no}."
    )
