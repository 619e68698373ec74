"""Agents' names as parts of file names."""

import re


def file_stem(name: str) -> str:
    """The end of an agent's name, in letters that every file system takes."""
    return re.sub(r"[^A-Za-z0-9]+", "-", name)[-40:].strip("-") or "agent"
