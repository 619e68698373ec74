"""Keeping the figures of an earlier command from being replaced by those of a command that failed in part."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from twod_env import InputError
from twod_env.records import read_json

Rows = Iterable[Mapping[str, Any]]


def unfinished_path(path: Path) -> Path:
    """The file beside `path` that takes unfinished work: out.unfinished.json for out.json."""
    return path.with_name(f"{path.stem}.unfinished{path.suffix}")


def would_lose_figures(file: Path, data: Mapping[str, Any], table: str, names: Sequence[str], figure: str) -> bool:
    """Tell whether a JSON file has a figure in some row for which the new `data` has none.

    Args:
        table: The key under which the file and the data have their rows.
        names: The keys that tell one row from another.
        figure: The key of a row's figure, which is None in an empty row.
    """

    def rows_with_figures(rows: Rows) -> set[str]:
        return {repr([row[name] for name in names]) for row in rows if row[figure] is not None}

    try:
        earlier = rows_with_figures(read_json(file)[table])
    except (InputError, KeyError, TypeError):  # A file that is missing or damaged has nothing to lose.
        return False
    return not earlier <= rows_with_figures(data[table])
