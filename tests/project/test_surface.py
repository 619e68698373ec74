"""The public names are documented, and the command tells a user's mistake from a bug."""

import dataclasses
import inspect
import re
import tomllib

import pytest
from helpers import ROOT, python

import twod_agents
import twod_agents.training
import twod_env

PACKAGES = (twod_env, twod_agents, twod_agents.training)


def public_names():
    for module in PACKAGES:
        for name in module.__all__:
            if callable(found := getattr(module, name)):
                yield name, found
            for member, value in inspect.getmembers(found) if inspect.isclass(found) else ():
                function = value.fget if isinstance(value, property) else value
                if (
                    not member.startswith("_")
                    and inspect.isroutine(function)
                    and "twod" in str(inspect.getmodule(function))
                ):
                    yield f"{name}.{member}", value


def test_every_public_name_has_a_docstring_that_names_its_fields():
    names = dict(public_names())
    assert {"Game.play", "Positions.rules", "raw_env.render", "Settings.changed", "Replay.load"} <= set(names)
    assert [name for name, found in names.items() if not inspect.getdoc(found)] == []
    for name, kind in names.items():
        if inspect.isclass(kind) and (dataclasses.is_dataclass(kind) or hasattr(kind, "_fields")):
            text = "\n".join(base.__doc__ or "" for base in kind.__mro__)
            fields = inspect.signature(kind).parameters
            assert [field for field in fields if not re.search(rf"^ +{field}: ", text, re.M)] == [], name


def test_the_reference_has_every_public_name():
    page = "".join(path.read_text() for path in (ROOT / "docs").glob("api-*.md"))
    names = [name for module in PACKAGES for name in module.__all__]
    assert [name for name in names if not re.search(rf"(^::: .*\.|heading: |`){name}(`|$)", page, re.M)] == []


def test_a_plain_match_loads_none_of_the_heavy_folders():
    program = "import sys, twod_agents; twod_agents.evaluate('ppo-2p', 'odds', games=2); print(*sys.modules)"
    loaded = python("-c", program).split()
    folders = {name.split(".")[1] for name in loaded if name.startswith("twod_agents.")}
    assert "matches" in folders
    assert not folders & {"training", "experiments", "studies", "analysis", "play", "solver", "search"}


def test_the_command_lists_its_subcommands_and_suggests_one(twod, refused):
    assert all(name in twod() for name in ("train", "evaluate", "sweep", "play", "replay"))
    assert "Did you mean 'evaluate'" in refused("evalute")


def test_a_users_mistake_is_an_input_error_and_a_bug_of_ours_shows_its_traceback(twod, monkeypatch):
    with pytest.raises(twod_env.InputError):
        twod_agents.evaluate("ods")
    monkeypatch.setattr(twod_agents.Study, "run", lambda _: int("ours"))
    with pytest.raises(ValueError, match="invalid literal"):
        twod("evaluate", "odds")


@pytest.mark.parametrize("package", ["twod_env", "agents"])
def test_a_package_ships_every_folder(package):
    shipped = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    folders = {".".join(path.parent.relative_to(ROOT).parts) for path in (ROOT / package).rglob("*.py")}
    assert {folder.replace("agents", "twod_agents") for folder in folders} <= set(shipped)
