"""`python -m temporal_smoothing` is the `temporal-smoothing` command."""

import sys

from temporal_smoothing.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
