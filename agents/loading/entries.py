"""Who enters an evaluation: agents, and labelled groups whose members are the training seeds of one method."""

import dataclasses
import fnmatch
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from twod_env import InputError
from twod_env.checks import brief
from twod_env.records import user_path

from .specs import MIX, FromCode, FromFile, Spec, parse

_LABELLED = re.compile(r"([^=/\\:]+)=(.*)", re.DOTALL)
Series = dict[int, Spec]  # one seed's agents, by their steps
TASK, STEPS, SEED = "{task}", "{steps}", "{seed}"
MAX_MATCHES = 10_000
# A seed is a whole number where one stands, and else any name.
_FIELDS = {STEPS: r"(?<!\d)(?P<steps>\d+)(?!\d)", SEED: r"(?<!\d)(?P<seed>\d+(?!\d)|.+?)"}


@dataclasses.dataclass(frozen=True)
class Entry:
    """An agent, or a label with agents and patterns."""

    label: str | None
    members: tuple[object, ...]


def listed(agents: Iterable[object]) -> list[object]:
    if isinstance(agents, str) or not isinstance(agents, Iterable):
        raise InputError(f"agents must be a list, not {brief(agents)}")
    if not (agents := list(agents)):
        raise InputError("the list of agents is empty")
    return agents


def read_entries(given: Iterable[object]) -> list[Entry]:
    """From a list of agents and `LABEL=PATTERN`s, or a mapping from labels to an agent, a pattern or a list of them.

    A label that is given again gains more members.
    """
    if isinstance(given, Mapping):
        given = [
            Entry(str(label), tuple(listed(value) if isinstance(value, list | tuple) else [value]))
            for label, value in given.items()
        ]
    entries: dict[object, Entry] = {}
    for index, entry in enumerate(map(_entry, listed(given))):
        key = index if entry.label is None else entry.label
        entries[key] = Entry(entry.label, entries[key].members + entry.members) if key in entries else entry
    return list(entries.values())


def _entry(given: object) -> Entry:
    if isinstance(given, Entry):
        return given
    labelled = _LABELLED.fullmatch(given) if isinstance(given, str) and not MIX.fullmatch(given) else None
    # The folders of a sweep have = in their names.
    if labelled is None or exists(labelled[0]) or exists(labelled[0].partition(".py:")[0] + ".py"):
        return Entry(None, (given,))
    if not (labelled[1].strip() and labelled[2].strip()):
        raise InputError(f"{brief(given)} needs a label before the = and an agent or a pattern after it")
    return Entry(labelled[1].strip(), (labelled[2].strip(),))


def series_of(member: object, task: str = "", trust_code: bool = False) -> list[Series]:
    """The seeds that a member stands for in this task."""
    if not isinstance(member, str | os.PathLike):
        return [{0: parse(member, trust_code)}]
    text = os.fspath(member).replace(TASK, task)
    spec = parse(text if isinstance(member, str) else Path(text), trust_code)
    path = _path_in(spec)
    if not is_pattern(path):
        return [{0: spec}] if text == os.fspath(member) or not path or exists(path) else []
    seeds = seeds_matching(path)
    return [{steps: _spec_at(spec, path, each, trust_code) for steps, each in series.items()} for series in seeds]


def _path_in(spec: Spec) -> str:
    """The part of its spelling that may match files, if any."""
    if not isinstance(spec, FromCode):
        return spec.name if isinstance(spec, FromFile) else ""
    for value in filter(is_pattern, (*spec.code.arguments, *spec.code.keywords.values())):
        if any(mark in value for mark in ("*", STEPS, SEED)):  # A ? alone may end a prompt.
            return str(value)
    return spec.name.removesuffix(f":{spec.code.name}{spec.code.call}") if isinstance(spec.code.where, Path) else ""


def _spec_at(spec: Spec, pattern: str, path: str, trust_code: bool) -> Spec:
    if not isinstance(spec, FromCode):
        return parse(Path(path), trust_code)
    code = spec.code
    where = spec.name.removesuffix(f":{code.name}{code.call}")
    if where == pattern:
        return parse(f"{path}:{code.name}{code.call}")
    named = [*(("", value) for value in code.arguments), *((f"{key}=", value) for key, value in code.keywords.items())]
    arguments = ", ".join(f"{key}{path if value == pattern else value!r}" for key, value in named)
    return parse(f"{where}:{code.name}({arguments})")


def nothing_matches(member: object) -> InputError:
    advice = ". A [ that is part of a name beside a * is written [[]" if "[" in str(member) else ""
    return InputError(f"nothing matches {member}{advice}")


def last_of(series: Series) -> Spec:
    return series[max(series)]


def distinct(seeds: Sequence[Series]) -> list[Series]:
    """Each seed once, in its place. A file goes by its own name, and not by that of a link."""

    def is_link(index: int) -> bool:
        name = last_of(seeds[index]).name
        return os.path.realpath(name) != os.path.abspath(name)  # noqa: PTH100

    first: dict[object, int] = {}
    for index in sorted(range(len(seeds)), key=is_link):
        first.setdefault(last_of(seeds[index]).identity(), index)
    return [seeds[index] for index in sorted(first.values())]


def specs_of(entry: Entry, trust_code: bool) -> list[Spec]:
    """An entry's agents in an evaluation, where only a label makes a pattern."""
    if entry.label is None:
        return [parse(entry.members[0], trust_code)]
    seeds = []
    for member in entry.members:
        if isinstance(member, str) and (TASK in member or STEPS in member):
            raise InputError(f"{TASK} and {STEPS}, as in {member}, are for twod benchmark")
        if not (found := series_of(member, trust_code=trust_code)):
            raise nothing_matches(member)
        seeds += found
    return [*map(last_of, distinct(seeds))]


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
