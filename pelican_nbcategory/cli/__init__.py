"""The `nbcategory` command: its entry point and its one error boundary."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout
lazy import traceback

from ..errors import EXIT_ERROR, SettingsError, UserError, describe_error
from ..runtime import pause_garbage_collection
from .parser import build_parser
lazy from ..reporting.terminal import Terminal
lazy from .session import Session

_EXIT_INTERRUPTED = 130
# Importing Pelican and loading a site allocate many objects and free few. At the default
# threshold, collections take a fifth of that time.
_GC_THRESHOLD = 200_000


def main(argv: Sequence[str] | None = None) -> int:
    # Our matrices are small: BLAS threads cost more to start than they save.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_GC_THRESHOLD)
    stdout = sys.stdout
    if isinstance(stdout, io.TextIOWrapper):
        stdout.reconfigure(errors="backslashreplace")
    try:
        with pause_garbage_collection():
            arguments = build_parser().parse_args(argv)  # Imports the command's module.
            gc.freeze()  # Modules are never garbage, so collections can skip them.
        # Output from a settings file or a plugin must not corrupt JSON on standard output.
        with redirect_stdout(sys.stderr):
            arguments.session = Session(arguments, stdout)
            status: int = arguments.run(arguments.session, arguments)
        stdout.flush()
        # The session and `arguments` form a cycle, so the exit neither scans nor frees the site.
        gc.freeze()
        return status
    except KeyboardInterrupt:
        return _EXIT_INTERRUPTED
    except BrokenPipeError:  # For example `| head`. The flush at exit must not raise again.
        os.dup2(os.open(os.devnull, os.O_WRONLY), stdout.fileno())
        return EXIT_ERROR
    except UserError as error:
        if isinstance(error, SettingsError) and os.environ.get("NBCATEGORY_DEBUG"):
            _, *frames = traceback.format_exception(error.__cause__, chain=False)
            sys.stderr.writelines(["Traceback of the settings error:\n", *frames])
        return _report_error(str(error))
    except Exception as error:
        if os.environ.get("NBCATEGORY_DEBUG"):
            raise
        description = f"{type(error).__name__}: {describe_error(error)}"
        return _report_error(f"{description}. Set NBCATEGORY_DEBUG=1 for the traceback")


def _report_error(message: str) -> int:
    Terminal(sys.stderr).print_line(("nbcategory: ", "red"), message)
    return EXIT_ERROR
