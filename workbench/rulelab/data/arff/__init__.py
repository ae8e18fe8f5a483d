"""ARFF files, read by Weka's rules, and KEEL's variant of them."""

import re
from dataclasses import replace

from rulelab.data.arff.columns import Column, UnreadColumn, VerbatimColumn
from rulelab.data.arff.header import read_header
from rulelab.data.arff.rows import read_rows
from rulelab.data.source import File, Opened, Request, table_source
from rulelab.data.text import as_stream, in_utf8, is_utf8

_START = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s|%[^\r\n]*+)*+@relation", re.IGNORECASE)
_COMMENT = re.compile(rb"""('(?:\\.|[^'\\\r\n])*+'?|"(?:\\.|[^"\\\r\n])*+"?)|%[^\r\n]*""")


def is_arff(file: File) -> bool:
    return bool(_START.match(file.content))


def open_arff(file: File, request: Request) -> Opened:
    """An ARFF file, dense or sparse. Only the columns that are needed are checked."""

    def reader(column: Column) -> Column:
        if request.verbatim:
            return VerbatimColumn(column)
        return column if request.needs(column.name) else UnreadColumn(column)

    if not request.options.get("encoding") and is_arff(file) and not is_utf8(file.content):
        # A donor's name in a comment says nothing of how the labels are encoded.
        file = replace(file, content=_COMMENT.sub(rb"\1", file.content))
    content, notes = in_utf8(file, request)
    header = read_header(stream := as_stream(content))
    header = replace(header, columns=list(map(reader, header.columns)))
    source = table_source(read_rows(stream, header, file.name, file.origin), file.origin)
    inputs, outputs = (header.roles.get(role, []) for role in ("@input", "@output"))
    learned = {*(inputs or set(source.header) - set(outputs)), *outputs[-1:]}
    return replace(
        source,
        passive={at for at, name in enumerate(source.header) if name not in learned},
        target=outputs[-1] if outputs else None,
        notes=notes,
    )
