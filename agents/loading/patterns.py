"""Patterns of paths, whose matches are the training seeds of a method."""

import fnmatch
import os
import re
from collections.abc import Iterator
from pathlib import Path

from twod_env import InputError
from twod_env.records import user_path

TASK, STEPS, SEED = "{task}", "{steps}", "{seed}"
MAX_MATCHES = 10_000
# A seed is a whole number where one stands, and else any name.
_FIELDS = {STEPS: r"(?<!\d)(?P<steps>\d+)(?!\d)", SEED: r"(?<!\d)(?P<seed>\d+(?!\d)|.+?)"}


def exists(path: str) -> bool:
    return any(os.path.exists(f"{user_path(path)}{suffix}") for suffix in ("", ".zip"))  # noqa: PTH110 (never raises)


def is_pattern(text: object) -> bool:
    return isinstance(text, str) and re.search(r"[*?[]|\{steps\}|\{seed\}", text) is not None and not exists(text)


def seeds_matching(pattern: str) -> list[dict[int, str]]:
    """Each seed's paths by their steps, which are 0 without {steps}.

    With {seed}, that alone tells seeds apart. Without it, all of a path but its steps does.
    """
    matches = []
    for match in _walk(Path(), user_path(pattern).parts, {}, ""):
        matches.append(match)
        if len(matches) > MAX_MATCHES:
            raise InputError(f"{pattern} has more matches than the limit of {MAX_MATCHES:,}")
    seeds: dict[str, dict[int, str]] = {}
    for path, fields, rest in sorted(matches, key=lambda match: _in_number_order(match[0])):
        series = seeds.setdefault(fields.get("seed", rest), {})
        other = series.setdefault(int(fields.get("steps", 0)), path)
        if not Path(other).samefile(path):
            raise InputError(f"{other} and {path} are the same seed and step of {pattern}. Make it match one of them")
    return list(seeds.values())


def _walk(
    folder: Path, parts: tuple[str, ...], fields: dict[str, str], rest: str
) -> Iterator[tuple[str, dict[str, str], str]]:
    """Each path below the folder that fits the parts, with its fields, and with all of it that is not its steps."""
    if not parts:
        yield str(folder), fields, rest
    elif os.path.exists(folder / parts[0]):  # noqa: PTH110 (never raises)
        yield from _walk(folder / parts[0], parts[1:], fields, f"{rest}/{parts[0]}")
    elif folder.is_dir():
        for child in folder.iterdir():
            match = _regex(parts[0]).match(child.name)
            is_hidden = child.name.startswith(".") and not parts[0].startswith(".")
            if match and not is_hidden and all(fields.get(key, new) == new for key, new in match.groupdict().items()):
                start, end = match.span("steps") if STEPS in parts[0] else (0, 0)
                named = f"{rest}/{child.name[:start]}\0{child.name[end:]}"
                yield from _walk(child, parts[1:], fields | match.groupdict(), named)


def _regex(part: str) -> re.Pattern[str]:
    regex = fnmatch.translate(part)
    for field, group in _FIELDS.items():
        regex = regex.replace(re.escape(field), group, 1).replace(re.escape(field), f"(?P={field[1:-1]})")
    return re.compile(regex)


def _in_number_order(text: str) -> list[object]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", text))]
