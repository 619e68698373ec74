"""The same as `twod train`."""

import sys

from twod_agents.cli import main

if __name__ == "__main__":
    sys.exit(main(["train", *sys.argv[1:]]))
