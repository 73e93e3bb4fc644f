"""Holds each row to its bounds, and the table in the docs to the rows.

`UPDATE_EXPECT=1` rewrites the table.
"""

import importlib
import os
from pathlib import Path

import pytest
from program import ROOT
from rows import ROWS

for module in sorted(Path(__file__).parent.glob("rows_*.py")):
    importlib.import_module(module.stem)

PAGE = ROOT / "docs/agreement.md"
HEAD = "| pixgraph | peer | measured | why it differs |\n| --- | --- | --- | --- |\n"


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row.pairs.__name__)
def test_the_peer_agrees(row):
    largest, share = row.measure()
    assert largest <= row.most, f"{share:.3%} differ"
    assert share <= row.share


def measured(row):
    largest, share = row.measure()
    if largest == 0:
        return "equal"
    if row.relative:
        return f"within {largest:.0e} of the largest value"
    if largest < 1:
        return f"within {largest:.0e}"
    return f"{100 * share:.2g}% differ, by at most {largest:g}"


def claims(table):
    """The table without its figures, which vary a little with the instruction set that a peer picks."""
    return [
        cells[:2] + cells[3:]
        for cells in (line.split(" | ") for line in table.splitlines())
    ]


def test_the_table_in_the_docs_has_these_rows():
    before, rest = PAGE.read_text().split(HEAD)
    table, after = rest.split("\n\n", 1)
    wanted = "\n".join(
        f"| {row.ours} | {row.peer} | {measured(row)} | {row.reason} |" for row in ROWS
    )
    if os.environ.get("UPDATE_EXPECT"):
        PAGE.write_text(f"{before}{HEAD}{wanted}\n\n{after}")
    else:
        assert claims(table) == claims(wanted)
