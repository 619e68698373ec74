"""What MkDocs needs to make a site of pages that are written to be read in the repository."""

import contextlib
import io
import json
import re
from pathlib import Path

import griffe
from mkdocs.structure.files import File

from twod_agents.cli import main
from twod_agents.training.methods import METHODS

ROOT = Path(__file__).parent.parent
_TOP_PAGES = {"README.md": "index.md", "CONTRIBUTING.md": "contributing.md"}
_SEARCH_SCRIPT = "assets/search-worker.js"
# A page that is opened as a file cannot start a worker from a file, but it can from a blob. And the search reads a
# word after a dash as one to leave out, so a query loses its dashes, as the indexed text does.
_WORKER = """Worker = class extends Worker {
  constructor() { super(URL.createObjectURL(new Blob([%s]))); }
  postMessage(message) {
    const isQuery = typeof message.data === "string";
    super.postMessage(isQuery ? { ...message, data: message.data.replace(/-+/g, " ").trim() } : message);
  }
};"""


def on_config(config):
    """The offline plugin would fetch a script from the web, to start the search on a page that is opened as a file."""
    config.extra["polyfills"] = [_SEARCH_SCRIPT]


def on_post_build(config):
    site = Path(config.site_dir)
    (worker,) = site.glob("assets/javascripts/workers/search.*.js")
    (site / _SEARCH_SCRIPT).write_text(_WORKER % json.dumps(worker.read_text("utf-8")))


def on_files(files, config):
    """The documents at the top of the repository are pages too, and so is any other file that a page links to."""
    for name, page in _TOP_PAGES.items():
        files.append(File.generated(config, page, content=_as_page((ROOT / name).read_text("utf-8"))))
    files.append(File.generated(config, "commands.md", content=_commands()))
    for path in {path for page in files.documentation_pages() for path in _outside(page.content_string)}:
        text, language = (ROOT / path).read_text("utf-8"), Path(path).suffix[1:]
        files.append(File.generated(config, f"source/{path}.md", content=f"# {path}\n\n````{language}\n{text}````\n"))
    return files


def _as_page(markdown):
    """A document from the top of the repository, with its links as they would be written in docs/."""
    from_docs = re.sub(r"]\((?!http|#)", "](../", markdown)
    return from_docs.replace("](../docs/", "](")


def _commands():
    """Every flag is on this page, so that a search finds it."""
    parts = ["# Commands", "Look up a flag. `--help` shows the same text."]
    for command in re.findall(r"^  (\w+)", _help(), re.MULTILINE):
        parts += [f"## twod {command}", f"```text\n{_help(command)}```"]
    return "\n\n".join(parts)


def _help(*command):
    with contextlib.redirect_stdout(io.StringIO()) as out, contextlib.suppress(SystemExit):
        main([*command, "--help"])
    return out.getvalue()


def on_page_markdown(markdown, **_):
    for path in _outside(markdown):
        markdown = markdown.replace(f"](../{path})", f"](source/{path}.md)")
    for name, page in _TOP_PAGES.items():
        markdown = markdown.replace(f"](../{name})", f"]({page})")
    return markdown


def _outside(markdown):
    paths = re.findall(r"]\(\.\./([^)]+)\)", markdown)
    return [path for path in paths if path not in _TOP_PAGES]


class Settings(griffe.Extension):
    """The docstring of a method's settings is made on import, from the help of its fields."""

    def on_class(self, *, cls, **_):
        for kind in METHODS.values():
            if kind.__name__ == cls.name:
                cls.docstring.value = kind.__doc__
