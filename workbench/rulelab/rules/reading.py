"""Rules from text, as a model prints them or as a person writes them."""

import re
from collections.abc import Sequence
from math import inf, isfinite
from typing import NamedTuple

from rulelab.data.table import Table
from rulelab.errors import InputError
from rulelab.rules.condition_text import RULE_FORM, Word, read_condition, words_of
from rulelab.rules.conditions import Condition

_COUNTS = re.compile(r"\(\d+/\d+\)")


class WrittenRule(NamedTuple):
    """A rule as a line states it. The default class has no conditions."""

    conditions: list[Condition]
    label: str
    points: float | None = None


def read_rule(line: str, table: Table) -> WrittenRule | None:
    """The rule or default class on a line. Comments, base points and counts say nothing."""
    words = list(words_of(line))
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
    conditions = dict.fromkeys(read_condition(clause, table) for clause in clauses)
    return WrittenRule(list(conditions), *_consequent(words[then + 1 :]))


def _consequent(words: Sequence[Word]) -> tuple[str, float | None]:
    if len(words) > 1 and _COUNTS.fullmatch(words[-1].text):
        words = words[:-1]
    if len(words) == 1:
        return words[0].text, None
    # Points for further classes follow a comma. A resolver fits those anew.
    if len(words) % 2 == 0 and words and re.fullmatch(r"[-+][\d.]+(e[-+]\d+)?,?", words[1].text):
        return words[0].text, _number(words[1].text.removesuffix(","))
    raise InputError(f"One class must end the line, in quotes if it has spaces. {RULE_FORM}")


def _number(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = inf
    if not isfinite(number):
        raise InputError(f"{text!r} is not a number such as 12.5.")
    return number
