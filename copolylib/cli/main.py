"""The entry point: argument parsing, logging, and the exit status of each kind of error."""

import argparse
import io
import logging
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from copolylib.cli import copy, course, data, fit, grade, predict, run, screen, sweep
from copolylib.errors import CopolylibError

COMMAND_MODULES = (run, fit, predict, screen, sweep, course, grade, data, copy)

logger = logging.getLogger("copolylib")


def build_parser() -> argparse.ArgumentParser:
    """Return the parser of the whole command line."""
    parser = argparse.ArgumentParser(
        prog="copolylib",
        description="Replicate three papers on copolymer machine learning, or model your own data.",
    )
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in COMMAND_MODULES:
        module.add_parser(subparsers)
    return parser


@contextmanager
def _log_to_stderr() -> Iterator[None]:
    """Send the package's log to standard error, and restore the logger afterwards."""
    handler = logging.StreamHandler(sys.stderr)
    previous_level, previous_propagate = logger.level, logger.propagate
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    # A library may give the root logger a handler, which would print each message again.
    logger.propagate = False
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(previous_level)
        logger.propagate = previous_propagate


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line `argv` (default: ``sys.argv[1:]``), and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A pipe on Windows uses a code page such as cp1252, which lacks most of Unicode.
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = build_parser().parse_args(argv)
    with _log_to_stderr():
        try:
            exit_status = arguments.handler(arguments)
            sys.stdout.flush()
        except BrokenPipeError:
            # The reader, such as `head`, closed the pipe. The flush at exit would raise again.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 1
        except (CopolylibError, OSError) as error:
            logger.error("copolylib: %s", error)
            return 1
        except KeyboardInterrupt:
            logger.error("copolylib: interrupted.")
            return 128 + signal.SIGINT
    return exit_status
