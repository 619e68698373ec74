"""The page as one HTML file, which holds its own scripts and styles."""

import base64
import hashlib
import html
import importlib.resources
import json
import re
import urllib.parse

from twod_env.render import join_with_and

from .shapes import ReviewData

_START_SCRIPT = 'import "twod/main.js";'
_UNESCAPED_IN_URL = " ()[]{}=,;:.'/*@|&+$"  # These are safe in a data URL, and escaping them would swell the page.
# Every review that a release has written starts with this policy, and holds its game in this element.
_REVIEW_START = re.compile(
    rb"<!doctype html>\s*<html[^>]*>\s*<head>\s*<meta charset[^>]*>\s*"
    rb'<meta http-equiv="Content-Security-Policy" content="default-src '
)
_REVIEW_DATA = b'<script type="application/json" id="saved-review">{'


def table_document() -> str:
    """The page of a live table. It asks the server that it came from for the game."""
    return _document("2D", review=None)


def review_document(review: ReviewData) -> str:
    """The page of a review. It holds the whole game, and may contact no server."""
    subject = review["origin"]["title"] if "origin" in review else join_with_and(review["heading"]["names"])
    return _document(f"2D: {subject}", review)


def is_review_document(content: bytes) -> bool:
    """Whether a file with this content is a page that `review_document` made."""
    return _REVIEW_START.match(content) is not None and _REVIEW_DATA in content


def _document(title: str, review: ReviewData | None) -> str:
    files = _static_files()
    style = files["style.css"]
    import_map = _import_map(files)
    return files["page.html"].format(
        title=html.escape(title),
        policy=_security_policy(import_map, style, may_connect=review is None),
        style=style,
        imports=import_map,
        start=_START_SCRIPT,
        review=_json_for_script(review),
    )


def _static_files() -> dict[str, str]:
    """The text of each file of the page, by its name."""
    folder = importlib.resources.files(f"{__package__}.static")
    files = [file for file in folder.iterdir() if file.name.endswith((".js", ".css", ".html"))]
    return {file.name: file.read_text("utf-8") for file in files}


def _import_map(files: dict[str, str]) -> str:
    """Map "twod/NAME.js" to a data URL for each script, so that the modules import each other from inside the page."""
    urls = {}
    for name in sorted(files):
        if name.endswith(".js"):
            source = urllib.parse.quote(files[name], safe=_UNESCAPED_IN_URL)
            urls[f"twod/{name}"] = f"data:text/javascript;charset=utf-8,{source}"
    return _json_for_script({"imports": urls})


def _security_policy(import_map: str, style: str, may_connect: bool) -> str:
    """The Content-Security-Policy, which lets the page use nothing but what it holds and, if allowed, its server."""
    directives = [
        "default-src 'none'",
        f"script-src data: {_hash_source(import_map)} {_hash_source(_START_SCRIPT)}",
        f"style-src {_hash_source(style)}",
        "img-src data:",
        "base-uri 'none'",
        "form-action 'none'",
        "connect-src 'self'" if may_connect else "connect-src 'none'",
    ]
    return "; ".join(directives)


def _hash_source(text: str) -> str:
    """The words by which a security policy allows an inline script or style with exactly this text."""
    digest = hashlib.sha256(text.encode()).digest()
    return f"'sha256-{base64.b64encode(digest).decode()}'"


def _json_for_script(data: object) -> str:
    text = json.dumps(data, separators=(",", ":"))
    return text.replace("<", "\\u003c")  # A player's name may hold </script>.
