"""Agents' names as parts of file names."""

import re

_LONGEST_STEM = 40


def file_stem(name: str) -> str:
    """The end of an agent's name, in letters that every file system takes."""
    safe_name = re.sub(r"[^A-Za-z0-9]+", "-", name)
    stem = safe_name[-_LONGEST_STEM:].strip("-")
    return stem or "agent"
