"""The agents of a study, loaded and named."""

import dataclasses
from collections.abc import Callable, Iterable, Sequence

from twod_env import InputError
from twod_env.game import Agent

from ..loading.entries import read_entries, specs_of
from ..loading.spec import Spec
from ..matches.seating import with_distinct_names


@dataclasses.dataclass(frozen=True)
class Group:
    """One entry of a study: a single agent, or a label with the training seeds of one method."""

    label: str | None
    specs: list[Spec]


@dataclasses.dataclass(frozen=True, eq=False)
class Entrant:
    """One agent of a study.

    Attributes:
        spec: What the agent was made from.
        label: The label of its group, if the user gave one.
        seed_index: Its index in its group. Each index has dice of its own, so that the interval across a group's
            seeds takes in the luck of the games too.
    """

    agent: Agent
    spec: Spec
    label: str | None
    seed_index: int

    @property
    def group_name(self) -> str:
        """Its label, or else its own name."""
        return self.label or self.agent.name


def read_groups(given: Iterable[object], trust_code: bool) -> list[Group]:
    """The groups that a user's list or mapping of agents stands for."""
    return [Group(entry.label, specs_of(entry, trust_code)) for entry in read_entries(given)]


def load_entrants(groups: Sequence[Group], load: Callable[[Spec], Agent]) -> list[Entrant]:
    """Every agent of the groups, with a name of its own. The only agent of a label is named after the label."""
    labels = {group.label for group in groups}
    entrants = []
    for group in groups:
        for seed_index, spec in enumerate(group.specs):
            agent = load(spec)
            if group.label and len(group.specs) == 1:
                agent = agent.renamed(group.label)
            elif agent.name in labels and agent.name != group.label:
                raise InputError(f"two entries are called {agent.name}. Give the labelled one another label")
            entrants.append(Entrant(agent, spec, group.label, seed_index))
    return told_apart(entrants)


def told_apart(entrants: Sequence[Entrant]) -> list[Entrant]:
    """The same entrants, with a number after the name of each different agent that has an earlier one's name."""
    agents = with_distinct_names([entrant.agent for entrant in entrants], [entrant.spec for entrant in entrants])
    return [dataclasses.replace(entrant, agent=agent) for entrant, agent in zip(entrants, agents, strict=True)]
