"""Writing CSV files that are safe to open in a spreadsheet."""

import contextlib
import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from twod_env.records import replacing
from twod_env.render import printable

_STARTS_OF_FORMULAS = ("=", "+", "-", "@")


def csv_text(text: str) -> str:
    """The text as a cell that a spreadsheet will not run as a formula."""
    text = printable(text)
    if text.lstrip().startswith(_STARTS_OF_FORMULAS):
        return f"'{text}"
    return text


@contextlib.contextmanager
def csv_writer(path: Path, columns: Sequence[str]) -> Iterator[Any]:
    """Give a `csv.writer` that has written the header. The file appears only if the block ends without an error."""
    with replacing(path) as scratch, scratch.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        yield writer


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    """Write these columns of the rows. A cell is empty where a row lacks the column."""
    with csv_writer(path, columns) as writer:
        for row in rows:
            cells = [row.get(column) for column in columns]
            writer.writerow(csv_text(cell) if isinstance(cell, str) else cell for cell in cells)
