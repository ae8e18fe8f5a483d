"""A file's bytes, uncompressed. One that is past a limit is refused before room is made for it."""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

from rulelab.data.options import MAX_LINE_BYTES, check_bytes
from rulelab.data.source import Content
from rulelab.errors import InputError

COMPRESSIONS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}
STEP = 1 << 20


def content_of(path: Path, *, lines: bool) -> Content:
    """A plain or compressed file's bytes. With `lines`, none may be longer than the limit."""
    with reading(path):
        check_bytes(path, size := path.stat().st_size)
        if opener := COMPRESSIONS.get(path.suffix.lower()):
            return unpacked(path, partial(opener, path), lines=lines)
        with path.open("rb") as file:
            content = mmap(file.fileno(), 0, access=ACCESS_READ) if size else file.read()
    if lines:
        _check(path, ((content, at, min(at + STEP, size)) for at in range(0, size, STEP)), lines)
    return content


def unpacked(origin: object, opener: Callable[[], Any], *, lines: bool) -> bytes:
    """A compressed stream's bytes. A first pass, which keeps nothing, checks the limits."""
    with opener() as stream:
        pieces = iter(partial(stream.read, STEP), b"")
        _check(origin, ((piece, 0, len(piece)) for piece in pieces), lines)
    with opener() as stream:
        content: bytes = stream.read()
    return content


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Around the reading of a file: say why it failed."""
    try:
        yield
    except (
        OSError,
        EOFError,
        zlib.error,
        lzma.LZMAError,
        BadZipFile,
        NotImplementedError,
    ) as error:
        if isinstance(error, OSError) and error.strerror:
            raise InputError(f"{path} cannot be read: {error.strerror}.") from None
        kind = path.suffix.lower().replace("gz", "gzip").lstrip(".")
        raise InputError(f"{path} is not a whole {kind} file: {error}.") from None


def _check(origin: object, pieces: Iterator[tuple[Content, int, int]], lines: bool) -> None:
    """Each piece is a stretch of some bytes, from a start to an end."""
    size = line_start = 0
    for data, start, end in pieces:
        if (last := data.rfind(b"\n", start, end)) >= 0 or (
            last := data.rfind(b"\r", start, end)
        ) >= 0:
            line_start = size + last - start + 1
        size += end - start
        check_bytes(origin, size)
        if lines and size - line_start > MAX_LINE_BYTES:
            raise InputError(
                f"{origin} has a line longer than the limit of {MAX_LINE_BYTES:,} bytes. "
                "A table has one row on each line."
            )
