"""A command imports only what it needs."""

import subprocess
import sys

LIST_MODULES = """
import sys
import twod_agents.cli.evaluate, twod_agents.cli.play, twod_agents.cli.replay
print(*sys.modules)
"""


def test_the_commands_that_do_not_train_import_nothing_of_training():
    modules = subprocess.check_output([sys.executable, "-c", LIST_MODULES], text=True).split()
    assert "twod_agents.cli.arguments" in modules
    assert [name for name in modules if name.startswith("twod_agents.training")] == []
