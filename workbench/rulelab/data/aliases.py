"""The other ways in which a label gets written: by people, and by one program for the next."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence

from rulelab.data.spelling import TRUTHS
from rulelab.writing import escaped

Alias = str | int | float
YES_OR_NO = ("y", "n", "no", "ja", "si", "sí")
_WORDS = re.compile(r"[^\W\d_]+")
_NUMBER = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:e[-+]?[0-9]+)?", re.IGNORECASE)
_WHOLE = re.compile(r"(0|-?[1-9][0-9]*)(?:\.0+)?")
_TRUTH_TEXTS = {
    truth: {word, word.title(), word.upper(), f"{truth:d}", f"{truth:.1f}"}
    for word, truth in TRUTHS.items()
}


def as_seen(text: str) -> str:
    """One form for texts that look the same: no padding, plain spaces, composed accents."""
    if text.isascii():
        return text.strip()
    return unicodedata.normalize("NFC", text.strip().replace("\N{NO-BREAK SPACE}", " "))


def spelled_number(text: str) -> int | float | None:
    """The number that a text spells as a program would write it. A long whole one stays exact."""
    if len(text) > 100 or not _NUMBER.fullmatch(text):
        return None
    return int(text) if text.lstrip("+-").isdigit() else float(text)


def aliases(texts: Sequence[str], caseless: bool) -> dict[Alias, list[int]]:
    """For each alias of some labels, the positions of those that have it."""
    owners: dict[Alias, list[int]] = defaultdict(list)
    for code, text in enumerate(texts):
        for alias in aliases_of(text, caseless):
            owners[alias].append(code)
    return dict(owners)


def aliases_of(text: str, caseless: bool) -> set[Alias]:
    """The texts that stand for a label, and the number that it spells."""
    seen = as_seen(text)
    forms = {seen, *(cases(seen) if caseless and not is_code(seen) else ())}
    forms |= {escaped(form) for form in forms}
    forms.update(whole_forms(seen))
    for truth, written in _TRUTH_TEXTS.items():
        if seen.lower() in written:
            # PostgreSQL writes a truth as one letter.
            forms |= {*written, str(truth)[0].lower()}
    number = spelled_number(seen)
    return {*forms, *([] if number is None else [number])}


def whole_forms(text: str) -> tuple[str, ...]:
    """A whole number's text without and with a point, which a column with gaps gives it."""
    return (whole[1], f"{whole[1]}.0") if (whole := _WHOLE.fullmatch(text)) else ()


def cases(text: str) -> set[str]:
    """A text in lower case, capitalised and in capitals."""
    words = " ".join(word.capitalize() for word in text.split(" "))
    return {text.lower(), text.capitalize(), text.title(), words, text.upper()}


def is_code(text: str) -> bool:
    """Whether a label is so short that its case may be all that tells it from another."""
    letters = "".join(_WORDS.findall(text)).lower()
    return text.lower() not in YES_OR_NO and (len(letters) <= 2 or len(set(letters)) == 1)


def case_counts(texts: Iterable[str]) -> bool:
    """Whether some label has a pattern such as mW or AaBb, which shows that case has a meaning."""
    words = set(_WORDS.findall("\n".join(text for text in texts if not text.islower())))
    return any(word not in (word.lower(), word.capitalize(), word.upper()) for word in words)
