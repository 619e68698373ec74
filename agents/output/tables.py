"""Tables for the terminal, Markdown, HTML, LaTeX and CSV. In each of them users' text stays text."""

import contextlib
import csv
import dataclasses
import html
import re
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from rich.cells import cell_len

from twod_env.records import replacing
from twod_env.render import printable

_LATEX = {
    **{letter: "\\" + letter for letter in "&%$#_{}"},
    **{"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "|": r"\textbar{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "±": r"$\pm$", "[": "{[}", "]": "{]}", "*": "{*}"},
}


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
