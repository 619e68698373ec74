"""The training seeds that a pattern stands for, as specs.

A pattern may stand wherever a spelling has a path: `runs/ppo-*`, `versions/*/agent.py:act` or
`agent.py:make("weights-*.npz")`. Besides what patterns.py matches, `{task}` stands for a task of the benchmark.
"""

import os
from collections.abc import Sequence
from pathlib import Path

from twod_env import InputError

from .parsing import parse
from .patterns import SEED, STEPS, is_pattern, path_exists, paths_by_seed
from .spec import FromCode, FromFile, Spec

TASK = "{task}"

# One training seed: the spec of each of its checkpoints, by the steps after which that checkpoint was saved.
# Unless a pattern has {steps}, a seed has a single checkpoint, at 0 steps.
SeedCheckpoints = dict[int, Spec]


def last_checkpoint(seed: SeedCheckpoints) -> Spec:
    """The checkpoint with the most steps."""
    return seed[max(seed)]


def seeds_of(agent_or_pattern: object, task: str = "", trust_code: bool = False) -> list[SeedCheckpoints]:
    """The training seeds that a pattern matches, which may be none. A plain agent is one seed with one checkpoint.

    Args:
        task: The name that takes the place of `{task}`.
    """
    if not isinstance(agent_or_pattern, str | os.PathLike):
        return [{0: parse(agent_or_pattern, trust_code)}]
    text = os.fspath(agent_or_pattern)
    spelling = text.replace(TASK, task)
    spec = parse(spelling if isinstance(agent_or_pattern, str) else Path(spelling), trust_code)

    path = _path_in(spec)
    if path and is_pattern(path):
        return _seeds_matching(spec, path, trust_code)
    if path and TASK in text and not path_exists(path):  # An entry need not have an agent for every task.
        return []
    return [{0: spec}]


def _path_in(spec: Spec) -> str | None:
    """The path in the spec's spelling, as the user wrote it. None if the spelling has no path.

    For code this is the first argument that is a pattern, or else the code's own file.
    """
    if isinstance(spec, FromFile):
        return spec.name
    if not isinstance(spec, FromCode):
        return None
    for argument in (*spec.code.arguments, *spec.code.keywords.values()):
        if isinstance(argument, str) and _is_pattern_argument(argument):
            return argument
    if isinstance(spec.code.file_or_module, Path):
        return _file_or_module_as_written(spec)
    return None


def _is_pattern_argument(argument: str) -> bool:
    """A ? or a [ alone does not make an argument a pattern, since the argument may be a prompt and not a path."""
    return is_pattern(argument) and any(mark in argument for mark in ("*", STEPS, SEED))


def _file_or_module_as_written(spec: FromCode) -> str:
    return spec.name.removesuffix(f":{spec.code.name}{spec.code.call}")


def _seeds_matching(spec: Spec, pattern: str, trust_code: bool) -> list[SeedCheckpoints]:
    """The spec with each path that matches in place of the pattern in its spelling."""
    seeds = []
    for path_by_steps in paths_by_seed(pattern):
        seed: SeedCheckpoints = {}
        for steps, path in path_by_steps.items():
            if isinstance(spec, FromCode):
                seed[steps] = parse(_code_spelling_with(spec, pattern, path))
            else:
                seed[steps] = parse(Path(path), trust_code)
        seeds.append(seed)
    return seeds


def _code_spelling_with(spec: FromCode, pattern: str, path: str) -> str:
    """The spelling of the code with the path in place of the pattern, which is its file or among its arguments."""
    code = spec.code
    file_or_module = _file_or_module_as_written(spec)
    if file_or_module == pattern:
        return f"{path}:{code.name}{code.call}"

    def literal(value: object) -> str:
        return repr(path if value == pattern else value)

    arguments = [literal(value) for value in code.arguments]
    arguments += [f"{keyword}={literal(value)}" for keyword, value in code.keywords.items()]
    return f"{file_or_module}:{code.name}({', '.join(arguments)})"


def distinct_seeds(seeds: Sequence[SeedCheckpoints]) -> list[SeedCheckpoints]:
    """The seeds in their order, with each agent only once. Of a run and a link to that run, the run is kept."""
    specs = [last_checkpoint(seed) for seed in seeds]
    indices_with_links_last = sorted(range(len(seeds)), key=lambda index: _leads_through_link(specs[index].name))
    index_by_identity: dict[object, int] = {}
    for index in indices_with_links_last:
        index_by_identity.setdefault(specs[index].identity(), index)
    return [seeds[index] for index in sorted(index_by_identity.values())]


def _leads_through_link(path: str) -> bool:
    return os.path.realpath(path) != os.path.abspath(path)  # noqa: PTH100 (`Path.resolve` would follow the link)


def nothing_matches(pattern: object) -> InputError:
    """The error to raise for a pattern that matches no seed."""
    message = f"nothing matches {pattern}"
    if "[" in str(pattern):
        message += ". A [ that is part of a name beside a * is written [[]"
    return InputError(message)
