"""Orange's .tab files: tab-separated, with each column's type and role in the header."""

import re
from dataclasses import replace

from rulelab.data.delimited import open_delimited
from rulelab.data.source import File, Opened, Request
from rulelab.data.text import in_utf8

TYPES = {
    **dict.fromkeys(("c", "continuous", "numeric"), "number"),
    **dict.fromkeys(("d", "discrete", "categorical", "s", "string", "text"), "labels"),
    **dict.fromkeys(("t", "time", ""), ""),
}
ROLES = re.compile(r"(?:(?:class|c|meta|m|ignore|i|weight|w|\S+=(?:\\ |\S)*)(?: +|$))*")
# In the short form of the header, letters and a hash come before a name, as in cD#kind.
PREFIXED = re.compile(r"([cmi]?)([CDST]?)#(.+)")


def open_orange(file: File, request: Request) -> Opened:
    """A file with three lines of header, or with one."""
    content, notes = in_utf8(file, request)
    file, options = replace(file, content=content), request.options | {"separator": "tab"}
    options["encoding"] = None
    # The line of roles may be empty, and must still be counted.
    lines = bytes(file.content[: 1 << 24]).splitlines(keepends=True)[:3]
    cells = [[cell.strip() for cell in line.decode(errors="replace").split("\t")] for line in lines]
    _, kinds, roles = (*cells, [], [], [])[:3]
    is_long = any(kinds) and all(kind in TYPES or " " in kind for kind in kinds)
    if is_long and len(cells) == 3 and all(map(ROLES.fullmatch, roles)):
        content = lines[0] + b"\n\n" + file.content[sum(map(len, lines)) :]
        known = replace(request, options=options | {"header": True, "skip": 0})
        source = open_delimited(replace(file, content=content), known)
    else:
        source = open_delimited(file, replace(request, options=options))
        parts = [PREFIXED.fullmatch(name) for name in source.header]
        source.header = [
            part[3] if part else n for part, n in zip(parts, source.header, strict=True)
        ]
        kinds, roles = ([part[at].lower() if part else "" for part in parts] for at in (2, 1))
    for at, (name, kind) in enumerate(zip(source.header, kinds, strict=False)):
        source.types |= {name: text} if (text := TYPES.get(kind, "labels")) else {}
        role = {word[0] for word in "".join(roles[at : at + 1]).split() if "=" not in word}
        if "c" in role and source.target is None:
            source.target = name
        elif "w" in role and source.weight is None:
            source.weight = name
        elif role:
            source.passive.add(at)
    return replace(source, notes=[*notes, *source.notes])
