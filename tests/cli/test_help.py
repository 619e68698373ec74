"""Each command's help starts with examples that the command takes."""

import re
import shlex

import pytest

from twod_agents.cli import main
from twod_agents.cli.arguments import Parser

COMMANDS = ["train", "evaluate", "benchmark", "sweep", "play", "replay"]


class ParsedError(Exception):
    """Ends a command once its arguments have been accepted."""


def help_of(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    return capsys.readouterr().out


@pytest.mark.parametrize("command", COMMANDS)
def test_the_examples_come_before_the_flags_and_are_accepted(command, capsys, monkeypatch):
    before_the_flags, _ = help_of(command, capsys).split("\ncommon flags:\n")
    assert not re.search(r"^  -", before_the_flags, re.MULTILINE)
    examples = re.findall(rf"^  twod ({command}.*)", before_the_flags, re.MULTILINE)
    assert len(examples) in (2, 3)

    read = Parser.read

    def read_and_stop(parser, arguments):
        read(parser, arguments)
        raise ParsedError

    monkeypatch.setattr(Parser, "read", read_and_stop)
    for example in examples:
        with pytest.raises(ParsedError):
            main(shlex.split(example))


def test_a_common_flag_is_listed_once_and_before_the_others():
    parser = Parser("twod try", "Try something.", common=["--rounds"])
    parser.add_trust_flag()
    parser.add_rule_flags()
    flags = re.findall(r"^  (--[\w-]+)", parser.format_help(), re.MULTILINE)
    assert flags[0] == "--rounds"
    assert flags.count("--rounds") == 1
