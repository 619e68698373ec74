"""A table of text, which can be written for a terminal or in Markdown, HTML or LaTeX.

Each form escapes the cells, so that a user's text is never read as markup.
"""

import dataclasses
import html
import re
from collections.abc import Callable, Sequence

from rich.cells import cell_len

from twod_env.render import printable

_LATEX_ESCAPES = {
    "&": r"\&",
    "%": r"\%",
    "$": r"\$",
    "#": r"\#",
    "_": r"\_",
    "{": r"\{",
    "}": r"\}",
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "|": r"\textbar{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "±": r"$\pm$",
    # At the start of a row, these would be read as arguments of the line break before it.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
}


@dataclasses.dataclass(frozen=True)
class ResultTable:
    """A table whose cells are already formatted as text.

    Attributes:
        title: The line above the table.
        header: The name of each column.
        rows: A cell for each column, in each row.
        labels: How many of the first columns hold names, which are aligned left. Numbers are aligned right.
        notes: Sentences that every form prints below the table.
        legend: Lines that say what the figures are. Every form prints them below the title.
    """

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1
    notes: Sequence[str] = ()
    legend: Sequence[str] = ()

    def text(self) -> str:
        """The table for a terminal."""
        header, *rows = ("  ".join(cells) for cells in self._aligned_cells(_unescaped))
        rule = "-" * cell_len(header)
        lines = [*self._heading_lines(_unescaped), header, rule, *rows, *self._note_lines(_unescaped)]
        return "\n".join(line.rstrip() for line in lines)

    def markdown(self) -> str:
        """The title, the legend, the table and the notes as paragraphs of Markdown."""
        header, *rows = self._aligned_cells(escape_markdown)
        rule = [":--" if column < self.labels else "--:" for column in range(len(header))]
        lines = [f"| {' | '.join(cells)} |" for cells in (header, rule, *rows)]
        return "\n\n".join(
            [*self._heading_lines(escape_markdown), "\n".join(lines), *self._note_lines(escape_markdown)]
        )

    def html(self) -> str:
        """The table as an HTML element, followed by the notes."""
        header, *rows = self._aligned_cells(html.escape)
        caption = f"<caption>{'<br>'.join(self._heading_lines(html.escape))}</caption>"
        body = self._html_row("th", header) + "".join(self._html_row("td", cells) for cells in rows)
        notes = "".join(f"<pre>{note}</pre>" for note in self._note_lines(html.escape))
        # The two classes keep Jupyter from reading a name with $ in it as mathematics.
        return f'<table class="tex2jax_ignore mathjax_ignore">{caption}{body}</table>{notes}'

    def latex(self) -> str:
        """A tabular for the booktabs package, with the title, the legend and the notes as comments above it."""
        comments = [f"% {line}" for line in (*self._heading_lines(_unescaped), *self._note_lines(_unescaped))]
        alignments = "l" * self.labels + "r" * (len(self.header) - self.labels)
        header, *rows = (" & ".join(cells) + r" \\" for cells in self._aligned_cells(_escape_latex))
        body = [r"\toprule", header, r"\midrule", *rows, r"\bottomrule"]
        return "\n".join([*comments, rf"\begin{{tabular}}{{{alignments}}}", *body, r"\end{tabular}"])

    def _aligned_cells(self, escape: Callable[[str], str]) -> list[list[str]]:
        """The header and the rows, with each cell escaped and padded to the width of its column."""
        rows = [[escape(printable(cell)) for cell in row] for row in (self.header, *self.rows)]
        for column, cells in enumerate(zip(*rows, strict=True)):
            width = max(cell_len(cell) for cell in cells)
            for row, cell in zip(rows, cells, strict=True):
                padding = " " * (width - cell_len(cell))
                row[column] = cell + padding if column < self.labels else padding + cell
        return rows

    def _heading_lines(self, escape: Callable[[str], str]) -> list[str]:
        return [escape(printable(line)) for line in (self.title, *self.legend)]

    def _note_lines(self, escape: Callable[[str], str]) -> list[str]:
        return [escape(printable(f"Note: {note}.")) for note in self.notes]

    def _html_row(self, tag: str, cells: Sequence[str]) -> str:
        elements = []
        for column, cell in enumerate(cells):
            side = "left" if column < self.labels else "right"
            elements.append(f'<{tag} style="text-align: {side}">{cell.strip()}</{tag}>')
        return f"<tr>{''.join(elements)}</tr>"


def interval_text(interval: tuple[float, float] | None, style: str = ".4f") -> str:
    """An interval as "0.4100 to 0.4300", with both ends in the format `style`. None gives a dash."""
    if interval is None:
        return "-"
    low, high = interval
    return f"{low:{style}} to {high:{style}}"


def escape_markdown(text: str) -> str:
    """The text with a backslash before each character that Markdown would read as markup."""
    return re.sub(r"([\\`*_\[\]<>|~&$#])", r"\\\1", text)


def _escape_latex(text: str) -> str:
    return "".join(_LATEX_ESCAPES.get(character, character) for character in text)


def _unescaped(text: str) -> str:
    return text
