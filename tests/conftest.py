import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Seeded, and without deadlines, since a first call compiles.
settings.register_profile(
    "quick", max_examples=40, deadline=None, derandomize=True, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    if "STRKERNELS_DATA" not in os.environ:
        pytest.skip("STRKERNELS_DATA does not name a folder of benchmark data")
    return Path(os.environ["STRKERNELS_DATA"])


@pytest.fixture(scope="session")
def families():
    """The demo's 747 labelled Pfam domains."""
    from strkernels import demo_families

    return demo_families()


@pytest.fixture
def command(capsys):
    """Run the command in this process, and return its exit status, output and notes."""
    from strkernels.cli import main

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, *capsys.readouterr()

    return run
