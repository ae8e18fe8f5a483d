"""The command that holds a model against new rows."""

from pathlib import Path
from typing import Annotated

from typer import Option

import rulelab
from rulelab.cli.options import Data, Json, ModelFile, Plugins, Positive, Reading, grouped
from rulelab.cli.output import print_json, progress_bar, tell, tell_notes
from rulelab.errors import InputError
from rulelab.writing import check_output, write_atomically


@grouped
def validate(
    model: ModelFile,
    data: Data,
    *,
    by: Annotated[
        str | None, Option(metavar="COLUMN", help="Add the results by this column.")
    ] = None,
    positive: Positive = None,
    output: Annotated[
        str | None, Option("--output", "-o", metavar="PAGE", help="Write the report as HTML.")
    ] = None,
    json: Json = False,
    reading: Reading,
    plugins: Plugins,
) -> None:
    """Report how a model does on new rows, and how far they have drifted."""
    if output is not None:
        check_output(output, [model, data, *(plugins.plugin or ())])
        if Path(output).suffix.lower() not in (".html", ".htm"):
            raise InputError(f"{output} would be a web page, so its name must end in .html.")
    loaded = rulelab.load_model(model)
    with progress_bar("Validating") as progress:
        validation = rulelab.validate(
            loaded, data, by=by, positive=positive, progress=progress, **reading.options
        )
    if json:
        print_json(validation.as_json())
    elif output is None:
        print(validation.report())
    if output is not None:
        write_atomically(output, validation.to_html())
        tell(f"Wrote {output}")
    tell_notes(validation.notes)
