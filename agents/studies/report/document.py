"""Writing the report.md and the tables.tex of a report. Studies and the benchmark share this."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from twod_env.records import write_file

from ...output.tables import ResultTable, escape_markdown


def write_document(
    folder: Path,
    heading: str,
    tables: Sequence[ResultTable],
    pictures: Mapping[str, str],
    versions: Mapping[str, str],
    appendix: Sequence[str] = (),
) -> None:
    """Write the tables and links to the pictures as report.md, and the tables alone as tables.tex.

    Args:
        pictures: The caption of each picture that is already in the folder, by the name of its file.
        versions: The libraries that made the result, for the last line.
        appendix: Paragraphs of Markdown that follow the pictures.
    """
    libraries = ", ".join(f"{name} {version}" for name, version in versions.items())
    paragraphs = [f"# {heading}"]
    paragraphs += [table.markdown() for table in tables]
    paragraphs += [f"![{caption}]({file})" for file, caption in pictures.items()]
    paragraphs += appendix
    paragraphs.append(escape_markdown(f"Made with {libraries}."))
    write_file(folder / "report.md", "\n\n".join(paragraphs) + "\n")
    write_file(folder / "tables.tex", "\n\n".join(table.latex() for table in tables) + "\n")
