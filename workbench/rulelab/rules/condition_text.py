"""Conditions from text, as a model prints them or as a person writes them."""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import inf, nextafter
from typing import NamedTuple

from rulelab.data.attribute import Attribute
from rulelab.data.convert import value_of
from rulelab.data.numbers import amount
from rulelab.data.table import Table
from rulelab.errors import InputError
from rulelab.rules.conditions import Condition, Differs, Equals, Interval, Missing

RULE_FORM = "A rule reads: IF outlook = sunny AND 20 < age <= 40 THEN yes"
_WORD = re.compile(r"""\s*(?:("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|([^\s'"#]+)|#.*|$)""")
_OPERATOR = re.compile(r"(<=|>=|!=|==|[<>=])")
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


class Word(NamedTuple):
    text: str
    quoted: bool = False


def read_attribute_or_condition(text: str, table: Table) -> Attribute | Condition:
    """What a name stands for, or a condition such as `age > 60`."""
    if text in table.positions or not re.search(r"[<>=]|\bis missing\b", text):
        return _attribute(text, table)
    return read_condition(list(words_of(text)), table)


def words_of(line: str) -> Iterator[Word]:
    at = 0
    while (found := _WORD.match(line, at)) and found.lastindex:
        at = found.end()
        if found[2]:
            yield Word(found[2])
            continue
        try:
            with warnings.catch_warnings(action="ignore"):
                text = ast.literal_eval(found[1])
        except (SyntaxError, ValueError):
            raise InputError(f"{found[1]} has a backslash that is not doubled.") from None
        yield Word(text, quoted=True)
    if not found:
        raise InputError("A quotation mark is not closed.")


def read_condition(words: Sequence[Word], table: Table) -> Condition:
    if not any(_OPERATOR.fullmatch(word.text) for word in words) or len(words) < 3:
        words = [part for word in words for part in _split_at_operators(word)]
    match _with_units(words):
        case [name, "is", "missing"]:
            return Missing(_attribute(name, table))
        case [name, operator, value] if _OPERATOR.fullmatch(operator):
            return _comparison(_attribute(name, table), operator, value)
        case [low, "<" | "<=" as left, name, "<" | "<=" as right, high]:
            attribute = _attribute(name, table)
            above = _interval(attribute, _MIRRORED[left], low)
            below = _interval(attribute, right, high)
            if above.low >= below.high:
                raise InputError(f"No value of {name!r} lies between {low} and {high}.")
            return Interval(attribute, above.low, below.high)
    raise InputError(
        f"{' '.join(word.text for word in words)!r} is no condition. Put names and labels that have"
        f" spaces in quotes. {RULE_FORM}"
    )


def _with_units(words: Sequence[Word]) -> list[str]:
    """The words, with a number and its unit as one, as in `10 min < wait <= 20 min`."""
    signs = [at for at, w in enumerate(words) if not w.quoted and _OPERATOR.fullmatch(w.text)]
    runs = [words[a + 1 : b] for a, b in pairwise([-1, *signs, len(words)])]
    parts: list[str] = []
    for at, run in enumerate(runs):
        texts = [word.text for word in run]
        is_value = at != len(signs) - 1 and amount(" ".join(texts))
        parts += [" ".join(texts)] if is_value else texts
        parts += [words[sign].text for sign in signs[at : at + 1]]
    return parts


def _split_at_operators(word: Word) -> list[Word]:
    return [word] if word.quoted else [Word(part) for part in _OPERATOR.split(word.text) if part]


def _attribute(name: str, table: Table) -> Attribute:
    if (at := table.position(name)) == table.target:
        raise InputError(f"{name!r} is the class, so it cannot be in a condition.")
    return table.attributes[at]


def _comparison(attribute: Attribute, operator: str, value: str) -> Condition:
    if attribute.kind != "nominal" or operator in _MIRRORED:
        return _interval(attribute, operator, value)
    return (Differs if operator == "!=" else Equals)(attribute, int(value_of(attribute, value)))


def _interval(attribute: Attribute, operator: str, text: str) -> Interval:
    if attribute.kind == "nominal":
        raise InputError(f"{attribute.name!r} holds labels, so it takes = or !=, not {operator}.")
    if operator == "!=":
        raise InputError(f"{attribute.name!r} is {attribute.kind}: write a rule for < and for >.")
    value = value_of(attribute, text)
    before = value if attribute.kind == "numeric" else round(value - 1e-6, 6)
    before = min(before, nextafter(value, -inf))
    ends = {"<": (-inf, before), "<=": (-inf, value), ">": (value, inf), ">=": (before, inf)}
    return Interval(attribute, *ends.get(operator, (before, value)))
