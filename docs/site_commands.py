"""The manual's page of commands, which is made from the commands' own parsers."""

import argparse
import contextlib
import html
import io
import re
from unittest import mock

from mkdocs.config.defaults import MkDocsConfig
from mkdocs.structure.files import File, Files

from twod_agents.cli import main
from twod_agents.cli.arguments import Parser

_INTRODUCTION = """# Commands

Look up a flag here, or type it into the search. `twod train --help` prints the same text, and so on for each command.
In a clone of the repository, `python train.py` is `twod train`, and `python evaluate.py` is `twod evaluate`."""


def on_files(files: Files, config: MkDocsConfig) -> Files:
    """Add the page to the site. MkDocs calls this."""
    files.append(File.generated(config, "commands.md", content=_commands_page()))
    return files


def _commands_page() -> str:
    """Write the page as Markdown. Each flag has a heading, so that the search gives the flag an entry of its own."""
    blocks = [_INTRODUCTION]
    for command in _command_names():
        blocks += _command_section(command)
    return "\n\n".join(blocks)


def _command_names() -> list[str]:
    with contextlib.redirect_stdout(io.StringIO()) as usage:
        main(["--help"])
    return re.findall(r"^  (\w+)  ", usage.getvalue(), re.MULTILINE)


def _parser_of(command: str) -> Parser:
    """Give the parser that answers the command's `--help`. Only that parser has the defaults in its texts."""
    with mock.patch.object(Parser, "print_help", autospec=True) as print_help, contextlib.suppress(SystemExit):
        main([command, "--help"])
    return print_help.call_args.args[0]


def _command_section(command: str) -> list[str]:
    parser = _parser_of(command)
    blocks = [f"## twod {command}", *_paragraphs(parser.description), *_paragraphs(parser.epilog)]
    for group in parser._action_groups:  # noqa: SLF001 - argparse has no public way to list a parser's flags.
        actions = [action for action in group._group_actions if action.dest != "help"]  # noqa: SLF001
        if not actions:
            continue
        blocks.append(f'<p class="flag-group">{html.escape(group.title)}</p>')
        blocks += _paragraphs(group.description)
        blocks += [_flag_entry(command, action) for action in actions]
    return blocks


def _paragraphs(help_text: str | None) -> list[str]:
    """Turn a text of `--help` into blocks of HTML."""
    if not help_text:
        return []
    blocks = []
    for paragraph in html.escape(help_text).strip().split("\n\n"):
        if paragraph.startswith("examples:"):
            blocks += _examples(paragraph)
        else:
            blocks.append(f"<p>{paragraph}</p>")
    return blocks


def _examples(paragraph: str) -> list[str]:
    """Turn each example, which is a comment and then a command line, into a sentence and a block of code."""
    blocks = ['<p class="flag-group">Examples</p>']
    for purpose, command_line in re.findall(r"# (.*)\n +(.*)", paragraph):
        # Each word has a span that does not wrap, since a browser would break a flag at its dashes.
        words = " ".join(f"<span>{word}</span>" for word in command_line.split())
        blocks.append(f'<p>{purpose}</p>\n<pre class="example"><code>{words}</code></pre>')
    return blocks


def _flag_entry(command: str, action: argparse.Action) -> str:
    names = action.option_strings or [action.metavar]
    anchor = f"{command}-{names[0].lstrip('-')}"
    heading = html.escape(", ".join(names))
    usage = " ".join(["twod", command, *action.option_strings[:1], *_value_words(action)])
    purpose = action.help.replace("%%", "%")  # argparse formats the help with %.
    return (
        f'<h4 class="flag" id="{anchor}">{heading}</h4>\n'
        f'<p class="flag-help"><code>{html.escape(usage)}</code> <br>{html.escape(purpose)}</p>'
    )


def _value_words(action: argparse.Action) -> list[str]:
    """Give what is typed after a flag, such as `AGENT ...` for one agent or more."""
    if action.nargs == 0:
        return []
    name = action.metavar or "|".join(action.choices)
    if action.nargs in ("+", "*"):
        return [name, "..."]
    return [name]
