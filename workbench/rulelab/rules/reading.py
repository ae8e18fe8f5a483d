"""Rules and conditions from text, as a model prints them or as a person writes them."""

import ast
import re
import warnings
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import inf, isfinite, nextafter
from typing import NamedTuple

from rulelab.data.convert import value_of
from rulelab.data.numbers import amount
from rulelab.data.table import Attribute, Table
from rulelab.errors import InputError
from rulelab.rules.conditions import Condition, Differs, Equals, Interval, Missing

RULE_FORM = "A rule reads: IF outlook = sunny AND 20 < age <= 40 THEN yes"
_WORD = re.compile(r"""\s*(?:("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|([^\s'"#]+)|#.*|$)""")
_OPERATOR = re.compile(r"(<=|>=|!=|==|[<>=])")
_COUNTS = re.compile(r"\(\d+/\d+\)")
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}


class Word(NamedTuple):
    text: str
    quoted: bool = False


class WrittenRule(NamedTuple):
    """A rule as a line states it. The default class has no conditions."""

    conditions: list[Condition]
    label: str
    points: float | None = None


def read_rule(line: str, table: Table) -> WrittenRule | None:
    """The rule or default class on a line. Comments, base points and counts say nothing."""
    words = list(_words(line))
    if not words or words[0].text.upper() == "BASE":
        return None
    # Where the keywords are in capitals, "and" may be a label.
    keywords = [
        "" if word.quoted else word.text if words[0].text.isupper() else word.text.upper()
        for word in words
    ]
    if keywords[0] == "ELSE":
        return WrittenRule([], *_consequent(words[1:]))
    if keywords[0] != "IF" or "THEN" not in keywords:
        raise InputError(f"This is no rule. {RULE_FORM}")
    then = keywords.index("THEN")
    starts = [at for at, keyword in enumerate(keywords[:then]) if not at or keyword == "AND"]
    clauses = (words[a + 1 : b] for a, b in zip(starts, [*starts[1:], then], strict=True))
    conditions = dict.fromkeys(_condition(clause, table) for clause in clauses)
    return WrittenRule(list(conditions), *_consequent(words[then + 1 :]))


def read_attribute_or_condition(text: str, table: Table) -> Attribute | Condition:
    """What a name stands for, or a condition such as `age > 60`."""
    if text in table.positions or not re.search(r"[<>=]|\bis missing\b", text):
        return _attribute(text, table)
    return _condition(list(_words(text)), table)


def _words(line: str) -> Iterator[Word]:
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


def _consequent(words: Sequence[Word]) -> tuple[str, float | None]:
    if len(words) > 1 and _COUNTS.fullmatch(words[-1].text):
        words = words[:-1]
    if len(words) == 1:
        return words[0].text, None
    # Points for further classes follow a comma. A resolver fits those anew.
    if len(words) % 2 == 0 and words and re.fullmatch(r"[-+][\d.]+(e[-+]\d+)?,?", words[1].text):
        return words[0].text, _number(words[1].text.removesuffix(","))
    raise InputError(f"One class must end the line, in quotes if it has spaces. {RULE_FORM}")


def _condition(words: Sequence[Word], table: Table) -> Condition:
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


def _number(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = inf
    if not isfinite(number):
        raise InputError(f"{text!r} is not a number such as 12.5.")
    return number
