"""The page as one HTML file that needs nothing else. The served table and a saved review are both this."""

import base64
import hashlib
import html
import importlib.resources
import json
import urllib.parse

from .scenes import Data


def _as_script(data: object) -> str:
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")  # A name may hold </script>.


def _digest(text: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def document(title: str, review: Data | None = None) -> str:
    """With a review it shows that. Without one it asks the server that it came from for a table."""
    files = {
        file.name: file.read_text("utf-8")
        for file in importlib.resources.files(f"{__package__}.static").iterdir()
        if file.name.endswith((".js", ".css", ".html"))
    }
    # An import map lets the modules import each other from inside the page.
    imports = _as_script(
        {
            "imports": {
                f"twod/{name}": "data:text/javascript;charset=utf-8," + urllib.parse.quote(text, " ()[]{}=,;:.'/*@|&+$")
                for name, text in sorted(files.items())
                if name.endswith(".js")
            }
        }
    )
    start, style = 'import "twod/main.js";', files["style.css"]
    policy = (
        f"default-src 'none'; script-src data: {_digest(imports)} {_digest(start)}; style-src {_digest(style)}; "
        f"img-src data:; base-uri 'none'; form-action 'none'; connect-src '{'self' if review is None else 'none'}'"
    )
    parts = {"policy": policy, "style": style, "imports": imports, "start": start}
    return files["page.html"].format(**parts, title=html.escape(title), review=_as_script(review))
