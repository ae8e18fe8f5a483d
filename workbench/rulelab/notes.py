"""What a fit or an experiment has to tell its user."""

import warnings
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Note:
    """A remark for the report. Across folds, notes on one `topic` are shown once."""

    topic: str
    text: str
    warning: bool = False
    private: bool = False
    """Whether it quotes the user's cells, and so must not be saved with a model."""


class FitWarning(UserWarning):
    """Reading, fitting or predicting succeeded, but in a way that its user may not expect."""


def warn(notes: Iterable[Note], depth: int = 1) -> None:
    """Issue the notes that are warnings, on behalf of the function that is `depth` calls up."""
    for note in notes:
        if note.warning:
            warnings.warn(note.text, FitWarning, stacklevel=depth + 2)
