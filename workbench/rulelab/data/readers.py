"""Which reader a file's suffix calls for.

Readers are plugins, and the registry lies above this layer, so it hands in the means to list them.
"""

from collections.abc import Callable, Iterable
from typing import Any, Protocol

from rulelab.data.source import File, Request
from rulelab.errors import InputError


class Format(Protocol):
    """What this layer needs of a reader."""

    @property
    def title(self) -> str: ...

    @property
    def suffixes(self) -> tuple[str, ...]: ...

    @property
    def has_lines(self) -> bool: ...

    def __call__(self, file: File, request: Request, /) -> Any: ...


_listings: list[Callable[[], Iterable[Format]]] = []
provide = _listings.append


def suffixes() -> list[str]:
    """Those of every format that can be read."""
    return sorted({suffix for one in _readers() for suffix in one.suffixes})


def reader_for(suffix: str) -> Format:
    """The one reader of files with a known suffix."""
    reader, *rivals = (one for one in _readers() if suffix in one.suffixes)
    if rivals:
        raise InputError(f"{reader.title} reads {suffix} files. {rivals[0].title} does too.")
    return reader


def _readers() -> list[Format]:
    return [reader for listing in _listings for reader in listing()]
