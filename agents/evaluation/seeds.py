"""What counts as one training seed: each file once, a series by its run, and a note on a run that is doubtful."""

import contextlib
import json
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from twod_env import InputError

from ..loading.specs import Loader, built_in_name, checkpoint_file, is_code, portable_spelling
from ..players.capabilities import weights_of
from ..storage.run_folder import KEPT_FOLDER, MODEL_FILE, POLICY_FILE, read_run

_SEED = re.compile(r"seed[-_=]?\d+", re.IGNORECASE)
_FRACTION, _NUMBER = r"-?\d+\.\d+(?:e-?\d+)?", r"-?\d+(?:\.\d+)?(?:e-?\d+)?"
T = TypeVar("T")


def identity(agent: object) -> object:
    """Equal for two spellings of one agent, such as a run and a link to it."""
    if not isinstance(agent, str | os.PathLike):
        return id(agent)
    spelling = portable_spelling(os.fspath(agent))
    if built_in_name(spelling) or is_code(spelling):
        return spelling
    with contextlib.suppress(InputError):
        spelling = str(checkpoint_file(spelling))
    if (path := Path(spelling)).name == MODEL_FILE and path.with_name(POLICY_FILE).exists():
        path = path.with_name(POLICY_FILE)
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() and path.stat().st_ino else spelling


def distinct(agents: Iterable[T]) -> list[T]:
    """Each agent once, in its place. A file goes by its own name, and not by that of a link."""
    agents = list(agents)

    def is_link(index: int) -> bool:
        agent = agents[index]
        return isinstance(agent, str) and os.path.realpath(agent) != os.path.abspath(agent)  # noqa: PTH100

    first: dict[object, int] = {}
    for index in sorted(range(len(agents)), key=is_link):
        first.setdefault(identity(agents[index]), index)
    return [agents[index] for index in sorted(first.values())]


def as_series(matches: Sequence[re.Match[str]], pattern: str) -> list[dict[int, str]]:
    """Sort checkpoints, whose group 1 is their steps, into a series for each seed.

    Two belong to one seed if their paths differ only in the steps and in metrics. A metric is a number in the same
    part of the path as the steps, or a later one: a fraction, or any number beside one that is marked as the seed.
    Where that would put two checkpoints at one step, the earlier numbers tell runs apart too.
    """
    names = []
    for match in matches:
        folder, name = os.path.split(f"{match.string[: match.start(1)]}\0")
        name += match.string[match.end(1) :]
        seed = _SEED.search(name)
        kept = f"{folder}\0{seed[0]}" if seed else folder
        names.append((kept, re.split(f"({_NUMBER if seed else _FRACTION})", _SEED.sub("", name, count=1))))
    for telling in range(max((len(parts) // 2 for _, parts in names), default=0) + 1):
        series: dict[object, dict[int, str]] = {}
        for match, (kept, parts) in zip(matches, names, strict=True):
            series.setdefault((kept, *parts[::2], *parts[1::2][:telling]), {})[int(match[1])] = match.string
        if sum(map(len, series.values())) == len(matches):
            break
    lone = [next(iter(each.items())) for key, each in series.items() if len(each) == 1 and not _SEED.search(str(key))]
    if len({steps for steps, _ in lone}) > len({Path(path).parent for _, path in lone}):
        raise InputError(
            f"cannot tell whether {lone[0][1]} and {lone[1][1]} in {pattern} are two seeds or two checkpoints of one. "
            "Put seed0, seed1 and so on in their names, or each seed in a folder"
        )
    return list(series.values())


def doubts_about(seeds: Iterable[object], loader: Loader) -> list[str]:
    """Notes on runs that did not finish, and on seeds of one group that are the same run."""
    notes, runs = [], dict[str, str]()
    for agent in seeds:
        if not isinstance(agent, str | os.PathLike) or built_in_name(agent) or is_code(agent):
            continue
        weights = weights_of(loader.open(agent))
        steps, settings = weights.training.get("steps"), weights.training.get("settings")
        if not (isinstance(steps, int) and isinstance(settings, dict)):
            continue
        planned, folder = settings.get("steps"), checkpoint_file(agent).resolve().parent
        finished = bool(settings.get("minutes")) or not isinstance(planned, int) or steps >= planned
        with contextlib.suppress(InputError, KeyError):  # The run's own record knows better, if it lies there.
            finished = read_run(folder.parent if folder.name == KEPT_FOLDER else folder)["finished"]
        if not finished:
            notes.append(f"{agent} is from a run that did not finish: it was saved at step {steps:,}")
        if (other := runs.setdefault(json.dumps([settings, str(weights.rules)]), str(agent))) != str(agent):
            notes.append(f"{other} and {agent} have the same seed and settings, so they are not two samples")
    return notes
