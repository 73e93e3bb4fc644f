"""A graph as SVG, for notebooks. It needs no other program."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence
from html import escape
from typing import TypeAlias

# A name, an operator, a type if it is known, and the names that are read.
Entry: TypeAlias = tuple[str, str, str | None, list[str]]

WIDTH, HEIGHT, GAP = 168, 56, 30
LETTERS = 24


def _source(read: str, known: Collection[str]) -> str:
    return read if read in known else read.rpartition(".")[0]


def _rows(entries: Sequence[Entry]) -> list[list[str]]:
    """Each name in the row below all that it reads, and near them."""
    depths: dict[str, int] = {}
    rows: dict[int, list[tuple[str, list[str]]]] = defaultdict(list)
    for name, _, _, reads in entries:
        # What a `Previous` feeds back comes later.
        sources = [source for read in reads if (source := _source(read, depths)) in depths]
        depths[name] = max((depths[source] + 1 for source in sources), default=0)
        rows[depths[name]].append((name, sources))
    columns: dict[str, int] = {}
    for depth in sorted(rows):
        rows[depth].sort(key=lambda node: sum(columns[s] / len(node[1]) for s in node[1]))
        columns.update((name, column) for column, (name, _) in enumerate(rows[depth]))
    return [[name for name, _ in rows[depth]] for depth in sorted(rows)]


def _text(x: float, y: float, text: str, style: str) -> str:
    shown = text if len(text) <= LETTERS else text[: LETTERS - 1] + "…"
    # XML has no way to write most control characters.
    shown = re.sub("[\x00-\x1f\ufffe\uffff]", " ", shown)
    return f'<text x="{x}" y="{y}" {style}>{escape(shown)}</text>'


def _box(entry: Entry, x: float, y: float, is_output: bool) -> str:
    name, operator, result, reads = entry
    fill = "#d9f2dd" if is_output else "#ffffff" if reads else "#dcebfa"
    return (
        f'<rect x="{x - WIDTH / 2}" y="{y}" width="{WIDTH}" height="{HEIGHT}" rx="6" '
        f'fill="{fill}" stroke="#667"/>'
        + _text(x, y + 17, name, 'font-weight="bold"')
        + _text(x, y + 33, operator, "")
        + _text(x, y + 48, result or "", 'fill="#556" font-size="10"')
    )


def _arrow(start: tuple[float, float], end: tuple[float, float]) -> str:
    (x0, y0), (x1, y1) = (start[0], start[1] + HEIGHT), end
    if y1 - y0 <= GAP:
        path = f"M{x0},{y0} C{x0},{y1 - 8} {x1},{y0 + 8} {x1},{y1}"
    else:
        # Between the columns, past the rows that it skips.
        lane, top, bottom = x0 + (WIDTH + GAP) / 2 * (1 if x1 >= x0 else -1), y0 + GAP, y1 - GAP
        path = f"M{x0},{y0} C{x0},{top - 8} {lane},{y0} {lane},{top} "
        path += f"V{bottom} C{lane},{y1} {x1},{bottom + 8} {x1},{y1}"
    head = f'<path d="M{x1},{y1} l-4,-7 h8 z" fill="#889"/>'
    return f'<path d="{path}" fill="none" stroke="#889"/>{head}'


def svg(entries: Sequence[Entry], outputs: Sequence[str]) -> str:
    rows = _rows(entries)
    width, height = max(map(len, rows)) * (WIDTH + GAP) + GAP, len(rows) * (HEIGHT + GAP)
    places = {
        name: (GAP + WIDTH / 2 + column * (WIDTH + GAP), GAP / 2 + depth * (HEIGHT + GAP))
        for depth, row in enumerate(rows)
        for column, name in enumerate(row)
    }
    results = {_source(output, places) for output in outputs}
    edges = ((_source(read, places), name) for name, _, _, reads in entries for read in reads)
    arrows = "".join(_arrow(places[source], places[reader]) for source, reader in edges)
    boxes = "".join(_box(entry, *places[entry[0]], entry[0] in results) for entry in entries)
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'font-family="sans-serif" font-size="12" text-anchor="middle">{arrows}{boxes}</svg>'
    )
