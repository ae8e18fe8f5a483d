"""Finding what separates a text file's cells."""

import re
from collections import Counter
from collections.abc import Iterable

from rulelab.data.lines import QUOTED
from rulelab.data.source import File, Request
from rulelab.errors import InputError

SEPARATORS = ",;\t|"
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
NO_SEPARATOR = "\x1f"
EXCEL_DECLARATION = re.compile(r'"?sep=(.)"?\n')


def separator_of(head: list[str], file: File, request: Request) -> str:
    """The separator that is given or declared, or else the one that splits most lines alike."""
    given = request.options.get("separator")
    separator = SEPARATOR_NAMES.get(given or "", given)
    if separator is not None and (len(separator.encode()) != 1 or separator in '"\r\n\0'):
        raise InputError(f"--separator must be one ASCII character, or tab, not {given!r}.")
    if head and (declaration := EXCEL_DECLARATION.fullmatch(head[0])) and head[0].isascii():
        separator, head[0] = separator or declaration[1], "\n"
    if separator:
        return separator
    lines = [line for line in QUOTED.sub("x", "".join(head)).split("\n") if line.strip()]
    if lines and lines[0].strip() in (request.wanted or ()):
        return NO_SEPARATOR
    scores = {one: _agreement(line.count(one) for line in lines) for one in SEPARATORS}
    best, rival, *_ = sorted(scores, key=lambda one: (scores[one], one == "\t"), reverse=True)
    spaces = _agreement(len(line.split()) - 1 for line in lines)
    is_spaced = spaces[0] >= max(2 * scores[best][0], len(lines) - 1, 1)
    if is_spaced and file.suffix not in (".csv", ".tsv"):
        return " "
    if not scores[best][0]:
        return NO_SEPARATOR
    # Commas are also decimal marks and punctuation, so they do not win by their number.
    is_tied = scores[best][0] == scores[rival][0] and (best == "," or scores[best] == scores[rival])
    if is_tied and "\t" not in (best, rival):
        raise InputError(
            f"{file.origin}: the separator may be {best!r} or {rival!r}. Name it with --separator."
        )
    return "\t" if is_tied else best


def _agreement(counts: Iterable[int]) -> tuple[int, int]:
    """How many lines have the commonest number of separators, and that number."""
    return max(
        ((lines, count) for count, lines in Counter(counts).items() if count), default=(0, 0)
    )
