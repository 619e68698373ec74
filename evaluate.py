"""The same as `twod evaluate`."""

import sys

from twod_agents.cli import main

if __name__ == "__main__":
    sys.exit(main(["evaluate", *sys.argv[1:]]))
