"""What MkDocs needs to make a site of pages that are written to be read in the repository."""

import json
import re
from pathlib import Path

import griffe
from mkdocs.structure.files import File

from twod_agents.training.methods import METHODS

ROOT = Path(__file__).parent.parent
_TOP_PAGES = {"README.md": "index.md", "CONTRIBUTING.md": "contributing.md", "CHANGELOG.md": "changelog.md"}
_SOURCE_FOLDER = "source/"
# How much a match on a page counts in the search, where other pages count 1. The changelog and the lists of names
# mention everything, and would push aside the pages that explain it.
_SEARCH_WEIGHTS = {
    "changelog.md": 0.05,
    "commands.md": 0.3,
    "api-env.md": 0.3,
    "api-agents.md": 0.3,
    "api-training.md": 0.3,
    "measures.md": 2,
}
_SEARCH_SCRIPT = "assets/search-worker.js"
# A page that is opened as a file cannot start a worker from a file, but it can from a blob.
_WORKER = """Worker = class extends Worker {
  constructor() { super(URL.createObjectURL(new Blob(%s))); }
};"""


def on_config(config):
    """The offline plugin would fetch a script from the web, to start the search on a page that is opened as a file."""
    config.extra["polyfills"] = [_SEARCH_SCRIPT]


def on_post_build(config):
    """Write the script that starts the search: our own additions, and then the theme's worker."""
    site = Path(config.site_dir)
    (theme_worker,) = site.glob("assets/javascripts/workers/search.*.js")
    scripts = [path.read_text("utf-8") for path in (ROOT / "docs/site_search.js", theme_worker)]
    (site / _SEARCH_SCRIPT).write_text(_WORKER % json.dumps(scripts))


def on_files(files, config):
    """The documents at the top of the repository are pages too, and so is any other file that a page links to."""
    for name, page in _TOP_PAGES.items():
        markdown = _with_links_from_docs((ROOT / name).read_text("utf-8"))
        files.append(File.generated(config, page, content=markdown))
    linked_paths = set()
    for page in files.documentation_pages():
        linked_paths.update(_linked_source_files(page.content_string))
    for path in sorted(linked_paths):
        files.append(File.generated(config, f"{_SOURCE_FOLDER}{path}.md", content=_source_page(path)))
    return files


def on_page_markdown(markdown, page, **_):
    """Give a page its weight in the search, and point its links out of docs/ at the pages made of those files."""
    page_name = page.file.src_uri
    if page_name.startswith(_SOURCE_FOLDER):
        page.meta["search"] = {"exclude": True}
        return markdown
    page.meta["search"] = {"boost": _SEARCH_WEIGHTS.get(page_name, 1)}

    for path in _linked_source_files(markdown):
        markdown = markdown.replace(f"](../{path})", f"]({_SOURCE_FOLDER}{path}.md)")
    for name, top_page in _TOP_PAGES.items():
        markdown = markdown.replace(f"](../{name}", f"]({top_page}")
    return markdown


def _with_links_from_docs(markdown):
    """Rewrite the links of a document at the top of the repository as they would be written in docs/."""
    from_docs = re.sub(r"]\((?!http|#)", "](../", markdown)
    return from_docs.replace("](../docs/", "](")


def _linked_source_files(markdown):
    """Give the files outside docs/ that a page links to, except the documents that are pages themselves."""
    paths = re.findall(r"]\(\.\./([^)#]+)\)", markdown)
    return [path for path in paths if path not in _TOP_PAGES]


def _source_page(path):
    text = (ROOT / path).read_text("utf-8")
    language = Path(path).suffix[1:]
    return f"# {path}\n\n````{language}\n{text}````\n"


class Settings(griffe.Extension):
    """The docstring of a method's settings is made on import, from the help of its fields."""

    def on_class(self, *, cls, **_):
        for settings_class in METHODS.values():
            if settings_class.__name__ == cls.name:
                cls.docstring.value = settings_class.__doc__
