"""The command that writes a model for other programs."""

from typing import Annotated

from typer import Option

import rulelab
from rulelab.cli.options import (
    ModelFile,
    Output,
    Plugins,
    grouped,
)
from rulelab.cli.output import emit
from rulelab.models.model import load_model
from rulelab.writing import check_output


@grouped
def export(
    model: ModelFile,
    *,
    to: Annotated[str, Option(metavar="FORMAT", help="csv, sql, pmml or a plugin's.")],
    table: Annotated[
        str | None, Option(metavar="NAME", help="The table that SQL reads.  [default: data]")
    ] = None,
    output: Output = None,
    plugins: Plugins,
) -> None:
    """Write the rules as CSV, or the classifier as SQL or PMML."""
    if output is not None:
        check_output(output, [model, *(plugins.plugin or ())])
    emit(rulelab.export(load_model(model), to, table=table), output)
