"""The `strkernels` command. It parses, calls the library and prints.

Command modules import the library inside their functions, so that `--help` starts quickly.
"""

import os
import sys
from collections.abc import Callable, Sequence
from importlib.metadata import version

from cyclopts import App, CycloptsError, Parameter

from strkernels.cli import benchmark, classify, demo, evaluate, explain, gram, info, roc, scan, train
from strkernels.cli.terminal import note, warnings_as_notes
from svm_core.errors import InputError

app = App(
    name="strkernels",
    help="Classify biological sequences with kernels and support vector machines.",
    version=lambda: version("strkernels-svm"),
    default_parameter=Parameter(negative=()),
    suppress_keyboard_interrupt=False,
    result_action="return_value",
)
_COMMANDS: list[Callable[..., None]] = [
    demo.demo,
    train.train,
    classify.classify,
    scan.scan,
    explain.explain,
    evaluate.evaluate,
    benchmark.benchmark,
    roc.roc,
    gram.gram,
    info.info,
]
for _order, _command in enumerate(_COMMANDS):
    app.command(_command, sort_key=_order)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status: 2 for a fault in the input, 130 for Ctrl-C."""
    try:
        with warnings_as_notes():
            app(arguments, exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except (InputError, CycloptsError) as error:
        note(f"error: {error}")
        return 2
    except MemoryError as error:
        note(f"error: there is not enough memory. {error}")
        return 2
    except KeyboardInterrupt:
        note("Stopped. No output file was changed.")
        return 130
    except BrokenPipeError:
        # The reader has what it wanted, as with `| head`. This keeps Python from flushing to it at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return 0
