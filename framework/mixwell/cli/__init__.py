"""The `mixwell` command. Each subcommand is a thin layer over the function of the same name."""

from __future__ import annotations

import atexit
import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence

import click

from mixwell.catalog import SUMMARIES
from mixwell.cli.repeats import refuse_repeats
from mixwell.errors import ContradictionError, Declined, MixwellError
from mixwell.io.interrupts import stop_at_once

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130


class _LazyGroup(click.Group):
    """Imports a subcommand only to run it, so that `--help` is quick."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(SUMMARIES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in SUMMARIES:
            return None
        command: click.Command = importlib.import_module(f"{__name__}.{cmd_name}").command
        command.help = SUMMARIES[cmd_name]
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command is not None:
            refuse_repeats(command, rest)
        return name, command, rest

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(SUMMARIES.items()))


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="mixwell")
def mixwell() -> None:
    """How long must this Markov chain run, and how do we know?"""


def main(arguments: Sequence[str] | None = None) -> int:
    if arguments is None:
        stop_at_once()
        _collect_seldom()
        # A stream that was closed before the start is None.
        sys.stdout, sys.stderr = sys.stdout or io.StringIO(), sys.stderr or io.StringIO()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return _run(arguments)
    finally:
        # Python would try again on its way out, and complain.
        for stream in sys.stdout, sys.stderr:
            try:
                stream.flush()
            except OSError:
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _collect_seldom() -> None:
    """Make the garbage collector run less often.

    Imports make most of a command's objects, and none of them is garbage. To search them again
    and again, and once more on the way out, would take a fifth of a short command's time."""
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)


def _run(arguments: Sequence[str] | None) -> int:
    try:
        status = int(mixwell.main(arguments, "mixwell", standalone_mode=False) or 0)
        sys.stdout.flush()
        return status
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        return BAD_INPUT
    except click.ClickException as error:
        return _complain(error.format_message(), BAD_INPUT)
    except (ContradictionError, Declined) as error:
        return _complain(error, FAILED)
    except MixwellError as error:
        return _complain(error, BAD_INPUT)
    except MemoryError:
        return _complain("this needs more memory than is free", FAILED)
    except BrokenPipeError:
        return FAILED
    except OSError as error:
        what = error.filename or "cannot write the output"
        return _complain(f"{what}: {(error.strerror or str(error)).lower()}", BAD_INPUT)
    except click.Abort:
        if arguments is None:
            # An ordinary exit would wait for threads that are compiling.
            signal.raise_signal(signal.SIGINT)
        return INTERRUPTED


def _complain(message: object, status: int) -> int:
    from mixwell.cli.progress import note

    note(f"mixwell: {message}")
    return status
