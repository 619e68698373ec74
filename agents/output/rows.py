"""Results as plain data, as flat rows, and in a notebook."""

import abc
import dataclasses
import math
from collections.abc import Mapping
from typing import Any

from twod_env.checks import one_of

from .tables import ResultTable

_NOT_IN_ROWS = ("versions", "costliest", "format", "version")


def plain(value: Any) -> Any:
    """With lists for tuples, and None for an interval's open end, since JSON has no infinity."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if value in (math.inf, -math.inf) else value


def flat(entry: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """One row of single values. An interval becomes `ci_low` and `ci_high`, and the rules a column each."""
    row: dict[str, Any] = {}
    for key, value in entry.items():
        if key.endswith("ci95"):
            row |= zip((f"{prefix}{key[:-2]}_low", f"{prefix}{key[:-2]}_high"), value or (None, None), strict=True)
        elif key == "by_seed":
            row[f"{prefix}seeds"] = len(value)
        elif key == "notes":
            row[prefix + key] = ". ".join(value)
        elif key == "rules":
            row |= {"sealed_exits": False} | value | {"jokers": "+".join(value["jokers"]) or "none"}
        elif isinstance(value, dict | list) and key not in _NOT_IN_ROWS:
            row |= flat(
                value if isinstance(value, dict) else {str(k): v for k, v in enumerate(value)}, f"{prefix}{key}_"
            )
        elif key not in _NOT_IN_ROWS:
            row[prefix + key] = value
    return row


class Tabular(abc.ABC):
    """A result that pandas takes as rows, and that a notebook shows as tables."""

    parts: tuple[str, ...] = ()  # the lists of `to_dict()` that have a row for each entry
    notes: tuple[str, ...]

    @abc.abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The result as plain JSON data."""

    def to_rows(self, part: str | None = None) -> list[dict[str, Any]]:
        """Flat dictionaries, which `pandas.DataFrame` takes as they are.

        Args:
            part: Where the result holds several lists, the name of one, such as "grades". By default the first of
                `parts`. Raises `InputError` for another name.
        """
        data = self.to_dict()
        if part is None and not self.parts:
            return [flat(data)]
        shared = {key: data[key] for key in ("seed", "rules", "notes") if data.get(key) not in (None, [])}
        return [flat(entry | shared) for entry in data.get(one_of("part", part or self.parts[0], self.parts), ())]

    def tables(self) -> list[ResultTable]:
        """The tables that the commands print, each with `text()` and `html()`. The last one has the notes."""
        tables = [table for table in self._tables() if table.rows]
        return [*tables[:-1], *(dataclasses.replace(last, notes=self.notes) for last in tables[-1:])]

    def _tables(self) -> list[ResultTable]:
        def cell(value: object) -> str:
            return f"{value:.6g}" if isinstance(value, float) else str(value)

        rows = [(key, cell(value)) for key, value in self.to_rows()[0].items() if key != "notes"]
        return [ResultTable(type(self).__name__, ("field", "value"), rows)]

    def _repr_html_(self) -> str:
        return "\n".join(table.html() for table in self.tables())
