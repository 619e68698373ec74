"""Who enters an evaluation: agents, and labelled groups whose members are the training seeds of one method."""

import dataclasses
import fnmatch
import glob
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence

from twod_env import InputError
from twod_env.checks import brief
from twod_env.game import Agent
from twod_env.records import user_path

from ..loading.specs import built_in_name, is_code
from ..players.capabilities import weights_of
from ..players.code import arguments_of, parts_of
from .seeds import as_series, distinct, identity

TASK, STEPS = "{task}", "{steps}"
MAX_MATCHES = 10_000
_LABELLED = re.compile(r"([^=/\\:]+)=(.*)", re.DOTALL)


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
        earlier = entries.get(key := index if entry.label is None else entry.label)
        entries[key] = Entry(entry.label, (*earlier.members, *entry.members)) if earlier else entry
    return list(entries.values())


def _entry(given: object) -> Entry:
    if isinstance(given, Entry):
        return given
    labelled = _LABELLED.fullmatch(given) if isinstance(given, str) else None
    # The folders of a sweep have = in their names.
    if labelled is None or _exists(labelled[0]) or (is_code(given) and _exists(parts_of(labelled[0])[0])):
        return Entry(None, (given,))
    if not (labelled[1].strip() and labelled[2].strip()):
        raise InputError(f"{brief(given)} needs a label before the = and an agent or a pattern after it")
    return Entry(labelled[1].strip(), (labelled[2].strip(),))


def _exists(path: str) -> bool:
    return any(os.path.exists(f"{user_path(path)}{suffix}") for suffix in ("", ".zip"))  # noqa: PTH110 (never raises)


def _is_pattern(text: object) -> bool:
    return isinstance(text, str) and re.search(r"[*?[]|\{steps\}", text) is not None and not _exists(text)


def series_of(member: object, task: str = "") -> list[dict[int, object]]:
    """The seeds that a member stands for in this task, each as its agents by their steps. Without {steps} that is 0."""
    if not isinstance(member, str | os.PathLike) or built_in_name(member):
        return [{0: member}]
    text = os.fspath(member)
    path, spell = _path_in(text.replace(TASK, task))
    if not _is_pattern(path):
        return [{0: spell(path)}] if TASK not in text or not path or _exists(path) else []
    path = str(user_path(path))
    found = glob.glob(path.replace(STEPS, "[0-9]*", 1))  # noqa: PTH207 (Path.glob takes no absolute pattern)
    if len(found) > MAX_MATCHES:
        raise InputError(f"{text} has {len(found):,} matches, and the limit is {MAX_MATCHES:,}")
    found = sorted(map(os.path.normpath, found), key=_in_number_order)
    if STEPS not in path:
        return [{0: spell(each)} for each in distinct(found)]
    steps = fnmatch.translate(os.path.normpath(path).replace(STEPS, "\0", 1)).replace("\0", r"(?<!\d)(\d+)(?!\d)")
    matches = [
        match for each in distinct(each for each in found if re.match(steps, each)) if (match := re.match(steps, each))
    ]
    return [{count: spell(each) for count, each in series.items()} for series in as_series(matches, text)]


def _in_number_order(text: str) -> list[object]:
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", text))]


def _path_in(spelling: str) -> tuple[str, Callable[[str], str]]:
    """The part of a spelling that may match files, if any, and how to spell the agent of a match."""
    if not is_code(spelling):
        return spelling, lambda path: f"./{path}" if built_in_name(path) else path
    where, name, call = parts_of(spelling)
    arguments, keywords = arguments_of(call or "()")
    patterns = filter(_is_pattern, (*arguments, *keywords.values()))
    pattern = next((each for each in patterns if "*" in each or STEPS in each), None)  # A ? alone may end a prompt.
    if pattern is None:
        return (where, lambda path: f"{path}:{name}{call}") if where.endswith(".py") else ("", lambda _: spelling)

    def spell(path: str) -> str:
        named = [*(("", value) for value in arguments), *((f"{key}=", value) for key, value in keywords.items())]
        return f"{where}:{name}({', '.join(f'{key}{path if value == pattern else value!r}' for key, value in named)})"

    return pattern, spell


def expanded(entry: Entry) -> Entry:
    """With an agent for each match of its patterns, for an evaluation."""
    if entry.label is None:
        return entry
    agents: list[object] = []
    for member in entry.members:
        if isinstance(member, str) and (TASK in member or STEPS in member):
            raise InputError(f"{TASK} and {STEPS}, as in {member}, are for twod benchmark")
        if not (seeds := series_of(member)):
            raise InputError(f"nothing matches {member}")
        agents += [series[0] for series in seeds]
    return Entry(entry.label, tuple(distinct(agents)))


def members_of(entries: Iterable[Entry]) -> list[object]:
    return [member for entry in entries for member in entry.members]


def loaded(entries: Sequence[Entry], load: Callable[[object], Agent]) -> list[Agent]:
    """Every member as an agent with a name of its own. The only one of a label takes that for its name."""
    agents, labels = [], {entry.label for entry in entries}
    for entry in entries:
        for agent in map(load, entry.members):
            if agent.name in labels and (entry.label is None or (len(entry.members) > 1 and entry.label != agent.name)):
                raise InputError(f"two entries are called {agent.name}. Give the labelled one another label")
            agents.append(renamed(agent, entry.label) if entry.label and len(entry.members) == 1 else agent)
    return told_apart(agents, members_of(entries))


def renamed(agent: Agent, name: str) -> Agent:
    twin = object.__new__(type(agent))  # A copy of a user's agent would be that agent itself.
    vars(twin).update(vars(agent), name=name)
    return twin


def told_apart(agents: Sequence[Agent], sources: Sequence[object]) -> list[Agent]:
    """Number the agents that have one name but come from different objects, so that their results stay apart."""
    alike: dict[str, dict[object, int]] = {}
    named = []
    for agent, source in zip(agents, sources, strict=True):
        numbers = alike.setdefault(agent.name, {})
        origin = identity(source) if isinstance(source, str | os.PathLike) else id(weights_of(agent) or source)
        number = numbers.setdefault(origin, len(numbers) + 1)
        named.append(agent if number == 1 else renamed(agent, f"{agent.name} ({number})"))
    return named
