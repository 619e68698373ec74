"""A snapshot as text and as a picture. `__all__` is what needs no extra."""

from .text import WIDTH, draw_text, wrap_text
from .words import Snapshot, printable

__all__ = ["WIDTH", "Snapshot", "draw_text", "printable", "wrap_text"]
