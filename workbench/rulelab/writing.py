"""Writing results, so that a failure loses nothing and a user's text stays text."""

import csv
import io
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from rulelab.errors import InputError

Location = str | os.PathLike[str]

# What a spreadsheet would run. A number, or signs alone such as the label "+", is harmless.
_FORMULA = re.compile(r"\s*(?![-+]?(\d[\d.,]*|\.\d+)([eE][-+]?\d+)?\s*$|[-+=@]+$)[-+=@]")


def check_output(path: Location, inputs: Iterable[Location | None] = ()) -> None:
    """Refuse a place that cannot be written, or that holds an input, before any work is done."""
    path = Path(path)
    if os.path.isdir(path):  # noqa: PTH112
        raise InputError(f"{path} is a folder. Name a file to write.")
    if not os.path.isdir(path.parent):  # noqa: PTH112
        raise InputError(f"{path} cannot be written: there is no folder {path.parent}.")
    # The modes are looked at too, since the system lets root write to anything.
    if os.path.isfile(path) and not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222):  # noqa: PTH113
        raise InputError(f"{path} is read-only. Write the output to another file.")
    for source in filter(None, inputs):
        if os.path.exists(path) and os.path.exists(source) and path.samefile(source):  # noqa: PTH110
            raise InputError(f"{path} is an input. Write the output to another file.")


def write_atomically(path: Location, content: str | bytes) -> None:
    """Replace a file by the whole content, or leave it as it was. Text is written as UTF-8."""
    with replacing(path) as file:
        file.write(encoded(content) if isinstance(content, str) else content)


def encoded(text: str) -> bytes:
    return text.encode(errors="backslashreplace")


@contextmanager
def replacing(path: Location) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of `path` only if the block ends without an error."""
    check_output(path)
    target = Path(path).resolve()
    draft = target.with_name(f".{target.name[:100]}.{os.urandom(4).hex()}.part")
    try:
        if Path(path).exists() and not Path(path).is_file():
            # A pipe or a device can only be written to.
            with Path(path).open("wb") as file:
                yield file
            return
        try:
            with draft.open("xb") as file:
                if target.exists():
                    draft.chmod(target.stat().st_mode)
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from None


def escaped(text: str) -> str:
    """A text with an apostrophe before it, if a spreadsheet would otherwise run it."""
    return f"'{text.lstrip()}" if _FORMULA.match(text) else text


def csv_text(
    header: Sequence[str], columns: Iterable[Sequence[object]], separator: str = ","
) -> str:
    """A CSV file's text, with every cell escaped."""
    text = io.StringIO()
    # Cells are quoted if they hold any character of the terminator, so it has both.
    writer = csv.writer(_UnixLines(text), delimiter=separator, lineterminator="\r\n")
    writer.writerow(_defused(header))
    writer.writerows(zip(*map(_defused, columns), strict=True))
    return text.getvalue()


class _UnixLines:
    def __init__(self, text: io.StringIO) -> None:
        self._text = text

    def write(self, line: str) -> None:
        self._text.write(line[:-2] + "\n")


def _defused(cells: Sequence[object]) -> Sequence[object]:
    safe: dict[object, object] = {
        cell: escaped(cell) for cell in set(cells) if isinstance(cell, str) and _FORMULA.match(cell)
    }
    return [safe.get(cell, cell) for cell in cells] if safe else cells
