"""The base class of results, which gives each of them rows for pandas and tables for people."""

import abc
import dataclasses
from typing import Any

from twod_env.checks import one_of

from . import meanings
from .digits import earned_text
from .result_data import flat_row
from .tables import ResultTable

_IN_EVERY_ROW = ("seed", "rules", "notes")


class Tabular(abc.ABC):
    """A result that pandas takes as rows, and that a notebook shows as tables.

    A subclass defines `to_dict`. It overrides `_tables` if a list of its fields is not the best way to show it.

    Attributes:
        parts: The keys of `to_dict()` whose lists can be had as rows. If there are none, the result is one row.
        notes: Sentences that are printed below the last table.
    """

    parts: tuple[str, ...] = ()
    notes: tuple[str, ...]

    @abc.abstractmethod
    def to_dict(self) -> dict[str, Any]:
        """The result as plain JSON data."""

    def to_rows(self, part: str | None = None) -> list[dict[str, Any]]:
        """The result as flat dictionaries, which `pandas.DataFrame` takes as they are.

        Args:
            part: If the result holds several lists, the name of the list to give, such as "grades". By default it is
                the first of `parts`. A name that is not in `parts` raises `InputError`.
        """
        data = self.to_dict()
        if part is None and not self.parts:
            return [flat_row(data)]
        part = one_of("part", part or self.parts[0], self.parts)
        shared = {key: data[key] for key in _IN_EVERY_ROW if data.get(key) not in (None, [])}
        return [flat_row(entry | shared) for entry in data.get(part, ())]

    def tables(self) -> list[ResultTable]:
        """The tables that the commands print, each with `text()` and `html()`. The last table has the notes."""
        tables = [table for table in self._tables() if table.rows]
        if tables:
            tables[-1] = dataclasses.replace(tables[-1], notes=self.notes)
        return tables

    def _tables(self) -> list[ResultTable]:
        """The tables without the notes. Empty tables may be among them. By default, one table lists the fields."""
        rows = []
        for field, value in self.to_rows()[0].items():
            if field != "notes":
                rows.append((field, self._field_text(field, value)))
        legend = [meanings.BY_FIELD[field] for field, _ in rows if field in meanings.BY_FIELD]
        return [ResultTable(type(self).__name__, ("field", "value"), rows, legend=legend)]

    def _field_text(self, field: str, value: object) -> str:
        if not isinstance(value, float):
            return str(value)
        margin = self._margin_of(field)
        return f"{value:.6g}" if margin is None else earned_text(value, margin, most_decimals=6)

    def _margin_of(self, field: str) -> float | None:
        """The margin of error of a column of `to_rows`. None if the figure is exact, or has columns for an interval."""
        return None

    def _repr_html_(self) -> str:
        return "\n".join(table.html() for table in self.tables())
