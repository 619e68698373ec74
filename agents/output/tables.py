"""Results as rows of plain data, and as tables for the terminal, Markdown, HTML, LaTeX and CSV.

In each of those forms users' text stays text.
"""

import abc
import contextlib
import csv
import dataclasses
import html
import math
import re
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from rich.cells import cell_len

from twod_env.checks import one_of
from twod_env.records import replacing
from twod_env.render import printable

_LATEX = {
    **{letter: "\\" + letter for letter in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "±": r"$\pm$", "[": "{[}", "]": "{]}", "*": "{*}"},
}
_NOT_IN_ROWS = ("versions", "costliest", "format", "version")


@dataclasses.dataclass(frozen=True)
class ResultTable:
    """Cells of text. The first `labels` columns are names, and the rest are numbers. Every form has the `notes`."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1
    notes: Sequence[str] = ()

    def _notes(self, escape: Callable[[str], str]) -> list[str]:
        return [escape(printable(f"Note: {note}.")) for note in self.notes]

    def _cells(self, escape: Callable[[str], str]) -> list[list[str]]:
        rows = [[escape(printable(cell)) for cell in row] for row in (self.header, *self.rows)]
        widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

        def pad(index: int, cell: str) -> str:
            gap = " " * (widths[index] - cell_len(cell))
            return cell + gap if index < self.labels else gap + cell

        return [[pad(index, cell) for index, cell in enumerate(row)] for row in rows]

    def text(self) -> str:
        header, *rows = ("  ".join(row) for row in self._cells(str))
        lines = (printable(self.title), header, "-" * cell_len(header), *rows, *self._notes(str))
        return "\n".join(line.rstrip() for line in lines)

    def markdown(self) -> str:
        header, *rows = self._cells(escape_markdown)
        rule = [":--" if index < self.labels else "--:" for index in range(len(header))]
        lines = (f"| {' | '.join(row)} |" for row in (header, rule, *rows))
        return "\n\n".join([escape_markdown(printable(self.title)), "\n".join(lines), *self._notes(escape_markdown)])

    def html(self) -> str:
        def line(tag: str, row: Sequence[str]) -> str:
            sides = ["left"] * self.labels + ["right"] * (len(row) - self.labels)
            cells = (f'<{tag} style="text-align: {s}">{c.strip()}</{tag}>' for s, c in zip(sides, row, strict=True))
            return f"<tr>{''.join(cells)}</tr>"

        header, *rows = self._cells(html.escape)
        body = "".join([line("th", header), *(line("td", row) for row in rows)])
        # The two classes keep Jupyter from reading a name with $ in it as mathematics.
        caption = f"<caption>{html.escape(printable(self.title))}</caption>"
        notes = "".join(f"<pre>{note}</pre>" for note in self._notes(html.escape))
        return f'<table class="tex2jax_ignore mathjax_ignore">{caption}{body}</table>{notes}'

    def latex(self) -> str:
        """A tabular for the booktabs package."""
        header, *rows = (" & ".join(row) + r" \\" for row in self._cells(_escape_latex))
        columns = "l" * self.labels + "r" * (len(self.header) - self.labels)
        body = [r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
        comments = [f"% {line}" for line in (printable(self.title), *self._notes(str))]
        return "\n".join([*comments, rf"\begin{{tabular}}{{{columns}}}", *body, r"\end{tabular}"])


def escape_markdown(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|~&$#])", r"\\\1", text)


def _escape_latex(text: str) -> str:
    return "".join(_LATEX.get(letter, letter) for letter in text)


def span(interval: tuple[float, float] | None, style: str = ".4f") -> str:
    return "-" if interval is None else f"{interval[0]:{style}} to {interval[1]:{style}}"


def csv_text(text: str) -> str:
    """Text that a spreadsheet will not run as a formula."""
    text = printable(text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


@contextlib.contextmanager
def csv_writer(path: Path, columns: Sequence[str]) -> Iterator[Any]:
    """Give a `csv.writer` whose file appears once it is whole."""
    with replacing(path) as scratch, scratch.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        yield writer


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]]) -> None:
    with csv_writer(path, columns) as writer:
        for row in rows:
            writer.writerow(csv_text(cell) if isinstance(cell, str) else cell for cell in map(row.get, columns))


def shell_word(text: str) -> str:
    """Quoted for this system's shell, for a command that we tell people to type."""
    return subprocess.list2cmdline([text]) if sys.platform == "win32" else shlex.quote(text)


def without_infinities(value: Any) -> Any:
    """With lists for tuples, and None for an interval's open end, since JSON has no infinity."""
    if isinstance(value, dict):
        return {key: without_infinities(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [without_infinities(item) for item in value]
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
