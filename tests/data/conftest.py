import pytest

from rulelab.data.cells import cell_text, loosen
from rulelab.data.load import open_source
from rulelab.data.source import Request


@pytest.fixture
def saved(tmp_path):
    """Writes text or bytes to a file, line ends untouched, and returns its path."""

    def save(content, name="t.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture(scope="session")
def cells():
    """Gives a source's header, and each column's cells as the source has them."""

    def verbatim(source):
        opened = open_source(source, Request({}, verbatim=True))
        columns = (loosen(opened.fetch(at, True)) for at in range(len(opened.header)))
        return opened.header, [[cell_text([*c.values, ""][at]) for at in c.codes] for c in columns]

    return verbatim


@pytest.fixture(scope="session")
def values():
    """Gives a table's columns by name, as lists of labels or numbers with None for missing."""

    def plain(attribute, column):
        if attribute.kind == "nominal":
            return [None if code < 0 else attribute.labels[code] for code in column.tolist()]
        return [value if value == value else None for value in column.tolist()]

    return lambda table: {
        attribute.name: plain(attribute, column)
        for attribute, column in zip(table.attributes, table.columns, strict=True)
    }
