"""Reading a user's list of who enters a study or the benchmark.

An entry is either one agent, such as `odds`, or a labelled group, such as `ppo=runs/ppo-*`. The agents of a group are
the training seeds of one method.
"""

import dataclasses
import re
from collections.abc import Iterable, Mapping

from twod_env import InputError
from twod_env.checks import brief

from .parsing import is_meant_as_mixture, parse
from .patterns import STEPS, path_exists
from .seeds import TASK, distinct_seeds, last_checkpoint, nothing_matches, seeds_of
from .spec import Spec

_LABELLED = re.compile(r"(?P<label>[^=/\\:]+)=(?P<member>.*)", re.DOTALL)


@dataclasses.dataclass(frozen=True)
class Entry:
    """One agent, or a labelled group.

    Attributes:
        label: The name of the group. It is None for an agent without a label, which is then the only member.
        members: Agents and patterns as the user gave them, not yet parsed.
    """

    label: str | None
    members: tuple[object, ...]


def checked_agent_list(agents: Iterable[object]) -> list[object]:
    """The agents as a list. Raises `InputError` for a single agent, or for none at all."""
    if isinstance(agents, str) or not isinstance(agents, Iterable):
        raise InputError(f"agents must be a list, not {brief(agents)}")
    agent_list = list(agents)
    if not agent_list:
        raise InputError("the list of agents is empty")
    return agent_list


def read_entries(given: Iterable[object]) -> list[Entry]:
    """The entries that a user gave. A label that is given again adds members to its first entry.

    Args:
        given: A list of agents and of `LABEL=PATTERN` texts. Or a mapping from each label to an agent, a pattern, or a
            list of agents and patterns.
    """
    if isinstance(given, Mapping):
        given = [_group_entry(label, members) for label, members in given.items()]
    entries: list[Entry] = []
    index_by_label: dict[str, int] = {}
    for item in checked_agent_list(given):
        entry = _read_entry(item)
        if entry.label is None:
            entries.append(entry)
        elif entry.label in index_by_label:
            index = index_by_label[entry.label]
            entries[index] = Entry(entry.label, entries[index].members + entry.members)
        else:
            index_by_label[entry.label] = len(entries)
            entries.append(entry)
    return entries


def _group_entry(label: object, members: object) -> Entry:
    """The entry for one item of a user's mapping."""
    if isinstance(members, list | tuple):
        return Entry(str(label), tuple(checked_agent_list(members)))
    return Entry(str(label), (members,))


def _read_entry(item: object) -> Entry:
    """The entry for one item of a user's list."""
    if isinstance(item, Entry):
        return item
    if not isinstance(item, str):
        return Entry(None, (item,))
    labelled = _LABELLED.fullmatch(item)
    if labelled is None or _is_one_agent(item):
        return Entry(None, (item,))
    label = labelled["label"].strip()
    member = labelled["member"].strip()
    if not label or not member:
        raise InputError(f"{brief(item)} needs a label before the = and an agent or a pattern after it")
    return Entry(label, (member,))


def _is_one_agent(text: str) -> bool:
    """Whether a text with an = spells one agent all the same: a mixture with weights, or a path such as a sweep's."""
    if is_meant_as_mixture(text):
        return True
    python_file = text.partition(".py:")[0] + ".py"
    return path_exists(text) or path_exists(python_file)


def specs_of(entry: Entry, trust_code: bool) -> list[Spec]:
    """The spec of each agent of an entry in a study. Patterns are matched only in an entry that has a label."""
    if entry.label is None:
        return [parse(entry.members[0], trust_code)]
    all_seeds = []
    for member in entry.members:
        if isinstance(member, str) and (TASK in member or STEPS in member):
            raise InputError(f"{TASK} and {STEPS}, as in {member}, are for twod benchmark")
        member_seeds = seeds_of(member, trust_code=trust_code)
        if not member_seeds:
            raise nothing_matches(member)
        all_seeds += member_seeds
    return [last_checkpoint(seed) for seed in distinct_seeds(all_seeds)]
