"""``python -m strkernels``."""

import sys

from strkernels.cli import main

if __name__ == "__main__":
    sys.exit(main())
