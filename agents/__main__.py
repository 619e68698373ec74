"""`python -m twod_agents` is the `twod` command."""

import sys

from .cli import main

sys.exit(main())
