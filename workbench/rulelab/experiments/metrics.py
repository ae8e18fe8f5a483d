"""The metrics that the plugins offer."""

from collections.abc import Iterator, Mapping

from rulelab.errors import InputError
from rulelab.schemes.components import Metric
from rulelab.schemes.language import lookup
from rulelab.schemes.options import REQUIRED
from rulelab.schemes.registry import registry


def metric_named(text: str) -> Metric:
    """A metric by its name, or by text that sets its options."""
    if not isinstance(text, str):
        raise InputError(f"A metric is given by its name, such as 'kappa', not {text!r}.")
    return lookup(Metric, text)


class _ReportedMetrics(Mapping[str, Metric]):
    """The metrics that need no option, which every report has. It follows the plugins in use."""

    def __getitem__(self, name: str) -> Metric:
        if name not in self._names():
            raise KeyError(name)
        return metric_named(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names())

    def __len__(self) -> int:
        return len(self._names())

    def _names(self) -> list[str]:
        return [
            metric.name
            for metric in registry().in_order(Metric)
            if all(option.default is not REQUIRED for option in metric.options.values())
        ]


METRICS: Mapping[str, Metric] = _ReportedMetrics()
