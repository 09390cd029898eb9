"""`python -m habitrace`, for where the `habitrace` command is not on the path."""

import sys

from .worker.cli import main

sys.exit(main())
