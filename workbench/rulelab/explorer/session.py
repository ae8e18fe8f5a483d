"""All that one browser tab holds. Tabs share nothing."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from nicegui import ui
from nicegui.elements.upload_files import FileUpload

from rulelab import Evaluation, InputError, PluginError, Table, load
from rulelab.experiments.running import Progress
from rulelab.explorer.jobs import Cancelled, Job, Value
from rulelab.models.costs import Costs


@dataclass(frozen=True)
class Dataset:
    """A table, with the name and the options by which a command would load it."""

    source: str | Path
    """A bundled set's name, or an upload."""
    options: dict[str, Any]
    table: Table

    @classmethod
    def load(cls, source: str | Path, options: dict[str, Any]) -> "Dataset":
        return cls(source, options, load(source, **options))

    @property
    def name(self) -> str:
        return Path(self.source).name

    @property
    def reading(self) -> Any:
        """The options that hold for a test file too. Its columns' types are the model's."""
        own = ("target", "ignore", "types", "weight")
        return {name: value for name, value in self.options.items() if name not in own}


@dataclass(frozen=True)
class Run:
    """An evaluation, with what was asked for."""

    data: Dataset
    costs: Costs
    testing: dict[str, Any]
    evaluation: Evaluation


@dataclass
class Session:
    data: Dataset | None = None
    uploaded: dict[str, Dataset] = field(default_factory=dict)
    runs: list[Run] = field(default_factory=list)
    run: Run | None = None
    """The one that the Rules, Conflicts and Predict tabs show."""
    job: Job[Any] | None = None
    doing: str = ""
    problem: str = ""
    folder: TemporaryDirectory[str] = field(default_factory=TemporaryDirectory)

    async def work(self, doing: str, work: Callable[[Progress], Value]) -> Value | None:
        """The result of some work; or None, if it failed or was cancelled."""
        if self.job:
            ui.notify(f"Still busy: {self.doing}. Wait for it, or cancel it.")
            return None
        job = Job(work)
        self.job = job
        self.doing, self.problem = doing, ""
        try:
            return await job.result()
        except (InputError, PluginError) as error:
            self.report(error)
        except MemoryError:
            self.report("There is not enough memory for that.")
        except Cancelled:
            pass
        finally:
            self.job, self.doing = None, ""
        return None

    def report(self, error: object) -> None:
        """Show a message as the command line would, had the uploads been in its folder."""
        self.problem = f"Error: {error}".replace(self.folder.name + os.sep, "")

    def cancel(self) -> None:
        if self.job:
            self.job.cancel()

    async def keep(self, file: FileUpload) -> Path | None:
        """Put an upload in this tab's own folder."""
        path = Path(self.folder.name, Path(file.name).name)
        try:
            await file.save(path)
        except (OSError, ValueError) as error:
            self.report(f"{file.name} cannot be stored: {getattr(error, 'strerror', error)}.")
            return None
        return path

    def close(self) -> None:
        self.cancel()
        self.folder.cleanup()
