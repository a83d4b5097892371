"""Set up .venv in this checkout, then run the demo or the tests. It needs nothing but Python 3.11 or later.

Usage: python3 scripts/bootstrap.py demo|test [arguments for the demo or for pytest]
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(extras):
    """Do nothing if these extras were installed from this same pyproject.toml."""
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + extras.encode() + bytes(ROOT)).hexdigest()
    stamp = ENVIRONMENT / f"installed-{digest[:16]}"
    if stamp.exists():
        return
    print(f"Installing into {ENVIRONMENT} ...", file=sys.stderr, flush=True)
    venv.create(ENVIRONMENT, with_pip=True, symlinks=os.name != "nt")
    if subprocess.call([PYTHON, "-m", "pip", "install", "--quiet", "--editable", f".{extras}"], cwd=ROOT):
        sys.exit("The install failed; pip's message is above.")
    stamp.touch()


def main():
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("strkernels needs Python 3.11 or later.")
    if sys.argv[1:2] == ["demo"]:
        install("")
        return subprocess.call([PYTHON, "-m", "strkernels", "demo", *sys.argv[2:]])
    if sys.argv[1:2] == ["test"]:
        install("[dev]")
        # Each worker takes whole files, so that a file's models are trained once.
        return subprocess.call(
            [PYTHON, "-m", "pytest", "-n", "auto", "--maxprocesses", "4", "--dist", "loadfile", *sys.argv[2:]], cwd=ROOT
        )
    return __doc__


if __name__ == "__main__":
    sys.exit(main())
