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
    """The README is the home page, and a file outside docs/ that a page links to gets a page of its own."""
    readme = re.sub(r"]\((?!http|#)", "](../", (ROOT / "README.md").read_text("utf-8")).replace("](../docs/", "](")
    files.append(File.generated(config, "index.md", content=readme))
    files.append(File.generated(config, "commands.md", content=_commands()))
    for path in {path for page in files.documentation_pages() for path in _outside(page.content_string)}:
        text, language = (ROOT / path).read_text("utf-8"), Path(path).suffix[1:]
        files.append(File.generated(config, f"source/{path}.md", content=f"# {path}\n\n````{language}\n{text}````\n"))
    return files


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
    return markdown


def _outside(markdown):
    return re.findall(r"]\(\.\./([^)]+)\)", markdown)


class Settings(griffe.Extension):
    """The docstring of a method's settings is made on import, from the help of its fields."""

    def on_class(self, *, cls, **_):
        for kind in METHODS.values():
            if kind.__name__ == cls.name:
                cls.docstring.value = kind.__doc__
