"""Finding the paths that match a pattern such as `runs/ppo-{seed}/kept/{steps}.safetensors`.

A pattern has the wildcards of a shell (`*`, `?` and `[abc]`), and two placeholders. `{steps}` matches the number of
steps after which a checkpoint was saved. `{seed}` matches what tells one training seed from another.
"""

import dataclasses
import fnmatch
import os
import re
from collections.abc import Iterator
from pathlib import Path

from twod_env import InputError
from twod_env.records import user_path

STEPS = "{steps}"
SEED = "{seed}"
MAX_MATCHES = 10_000

# The steps are a whole number. A seed is a whole number where one stands, and otherwise any text.
_PLACEHOLDER_REGEXES = {
    "steps": r"(?<!\d)(?P<steps>\d+)(?!\d)",
    "seed": r"(?<!\d)(?P<seed>\d+(?!\d)|.+?)",
}


@dataclasses.dataclass(frozen=True)
class _Match:
    """A path that matches a pattern, or the first parts of a pattern.

    Attributes:
        placeholders: The text that each placeholder has matched so far, under "steps" or "seed".
        path_without_steps: The path with its steps cut out, which is equal for all the checkpoints of one run.
    """

    path: Path
    placeholders: dict[str, str]
    path_without_steps: str

    @property
    def steps(self) -> int:
        return int(self.placeholders.get("steps", 0))

    @property
    def seed(self) -> str:
        return self.placeholders.get("seed", self.path_without_steps)

    def extended(self, name: str, placeholders: dict[str, str], name_without_steps: str) -> "_Match":
        """This match, continued by a file or folder inside its path."""
        path_without_steps = f"{self.path_without_steps}/{name_without_steps}"
        return _Match(self.path / name, self.placeholders | placeholders, path_without_steps)

    def agrees_with(self, placeholders: dict[str, str]) -> bool:
        """Whether each of these placeholders has the same text as earlier in the path, if it stood there too."""
        return all(self.placeholders.get(name, text) == text for name, text in placeholders.items())


def path_exists(path: str) -> bool:
    """Whether a user's path exists, as it is or with the .zip that stable-baselines3 adds."""
    expanded = user_path(path)
    # `Path.exists` raises for a name that is too long, and `os.path.exists` does not.
    return os.path.exists(expanded) or os.path.exists(f"{expanded}.zip")  # noqa: PTH110


def is_pattern(text: str) -> bool:
    """Whether the text has a wildcard or a placeholder, and is not the very name of a file."""
    has_marks = any(mark in text for mark in ("*", "?", "[", STEPS, SEED))
    return has_marks and not path_exists(text)


def paths_by_seed(pattern: str) -> list[dict[int, str]]:
    """The paths that match the pattern: a dict for each training seed, from steps to the path of that checkpoint.

    If the pattern has `{seed}`, that alone tells seeds apart. Otherwise paths belong to one seed if they differ only
    in their steps. If the pattern has no `{steps}`, each seed has one path, at 0 steps.
    """
    seeds: dict[str, dict[int, str]] = {}
    for match in _sorted_matches(pattern):
        path_by_steps = seeds.setdefault(match.seed, {})
        first_path = path_by_steps.setdefault(match.steps, str(match.path))
        if not match.path.samefile(first_path):
            raise InputError(
                f"{first_path} and {match.path} are the same seed and step of {pattern}. Make it match one of them"
            )
    return list(seeds.values())


def _sorted_matches(pattern: str) -> list[_Match]:
    start = _Match(Path(), placeholders={}, path_without_steps="")
    matches = []
    for match in _matches_below(start, user_path(pattern).parts):
        matches.append(match)
        if len(matches) > MAX_MATCHES:
            raise InputError(f"{pattern} has more matches than the limit of {MAX_MATCHES:,}")
    return sorted(matches, key=_natural_order)


def _matches_below(parent: _Match, parts: tuple[str, ...]) -> Iterator[_Match]:
    """Every way to continue a match through the remaining parts of a pattern, one part for each level of folders."""
    if not parts:
        yield parent
        return
    for child in _matching_children(parent, parts[0]):
        yield from _matches_below(child, parts[1:])


def _matching_children(parent: _Match, part: str) -> Iterator[_Match]:
    """The files and folders in the parent's path whose names match one part of a pattern."""
    if os.path.exists(parent.path / part):  # noqa: PTH110 (`Path.exists` raises for a name that is too long)
        yield parent.extended(part, {}, part)
        return
    if not parent.path.is_dir():
        return
    regex = _regex_of(part)
    for child in parent.path.iterdir():
        name = child.name
        is_hidden = name.startswith(".") and not part.startswith(".")
        name_match = regex.match(name)
        if is_hidden or name_match is None or not parent.agrees_with(name_match.groupdict()):
            continue
        start, end = name_match.span("steps") if STEPS in part else (0, 0)
        name_without_steps = f"{name[:start]}\0{name[end:]}"  # No name has a \0, so it marks where the steps stood.
        yield parent.extended(name, name_match.groupdict(), name_without_steps)


def _regex_of(part: str) -> re.Pattern[str]:
    """The regular expression for one part of a pattern. A placeholder that is repeated must match the same text."""
    regex = fnmatch.translate(part)
    for name, group in _PLACEHOLDER_REGEXES.items():
        placeholder = re.escape("{" + name + "}")
        regex = regex.replace(placeholder, group, 1)
        regex = regex.replace(placeholder, f"(?P={name})")
    return re.compile(regex)


def _natural_order(match: _Match) -> list[str | int]:
    """A key for sorting that puts run-2 before run-10."""
    pieces = re.split(r"(\d+)", str(match.path))  # Text and numbers take turns, with text first.
    return [int(piece) if index % 2 else piece for index, piece in enumerate(pieces)]
