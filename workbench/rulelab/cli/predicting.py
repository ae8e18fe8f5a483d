"""The command that adds predictions to rows."""

from typing import Annotated

from typer import Option

from rulelab.cli.options import (
    Data,
    ModelFile,
    Output,
    Plugins,
    Reading,
    grouped,
)
from rulelab.cli.output import emit, tell_notes
from rulelab.models.model import load_model
from rulelab.writing import check_output, write_atomically


@grouped
def predict(
    model: ModelFile,
    data: Data,
    *,
    explain: Annotated[bool, Option("--explain", help="Add the rules behind each row.")] = False,
    without: Annotated[
        list[int] | None, Option(metavar="N", help="Switch off the Nth rule. Repeatable.")
    ] = None,
    output: Output = None,
    reading: Reading,
    plugins: Plugins,
) -> None:
    """Add predictions and probabilities to rows, as CSV or in the format of -o."""
    from rulelab.reports.predictions import predictions
    from rulelab.reports.table_files import as_csv, writer_for

    if output is not None:
        check_output(output, [model, data, *(plugins.plugin or ())])
        write = writer_for(output)
    loaded = load_model(model).without_rules(without or ())
    columns, notes = predictions(loaded, data, explain, reading.options)
    if output is None:
        emit(as_csv(columns))
    else:
        write_atomically(output, write(columns))
    tell_notes(notes)
