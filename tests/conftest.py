import os
import signal

import pytest
from hypothesis import settings

os.environ["SDL_VIDEODRIVER"] = "dummy"
os.environ["OMP_NUM_THREADS"] = "1"  # The tests already run on every core.
# nohup and a shell's & make these ignored, for every child too. No test may depend on how it was started.
signal.signal(signal.SIGINT, signal.default_int_handler)
if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
    signal.signal(signal.SIGHUP, lambda *_: None)  # The run still outlives its terminal.

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")
for switch, examples in (("NUMBA_BOUNDSCHECK", 10), ("NUMBA_DISABLE_JIT", 3)):
    if os.environ.get(switch):
        settings.register_profile("again", settings.get_profile("seeded"), max_examples=examples)
        settings.load_profile("again")


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True)
def _drawing_curves_only_where_they_are_looked_at(request, monkeypatch):
    """The picture takes longer than a tiny run does."""
    if not request.node.get_closest_marker("curves"):
        for module in ("training.curve", "experiments.sweep.summary"):
            monkeypatch.setattr(f"twod_agents.{module}.draw_curves", lambda *_, **__: None)


@pytest.fixture
def twod(capsys):
    """Runs a command in this process, and returns what it printed."""
    from twod_agents.cli import main

    def run(*arguments, status=0):
        result = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        assert result == status, err
        return out if status == 0 else err

    return run


@pytest.fixture
def refused(twod, tmp_path):
    """Runs a command that must fail with one line and change nothing, and returns that line."""

    def files():
        return {
            path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*") if "pycache" not in str(path)
        }

    def run(*arguments):
        before = files()
        message = twod(*arguments, status=2)
        assert message.startswith("error: ") and message.count("\n") == 1
        assert files() == before
        return message

    return run
