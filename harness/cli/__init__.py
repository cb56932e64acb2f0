"""The kernelgate command."""

import gc
import importlib
import os
import signal
import sys
from contextlib import nullcontext
from typing import Any

import click

from ..base import VERSION, InputError, printable_lines
from ..processes.launch import QUICK_START, open_nursery

NO_VERDICT = 2

# Each command's module and summary. A module is imported only when its command is used.
_COMMANDS = {
    "run": ("run", "Check backends against the reference, and gate on the results."),
    "list": ("cases", "Print the id of each case."),
    "bench": ("bench", "Check backends, then time them and hold them to their budgets."),
    "fuzz": ("fuzz", "Check backends on random cases, for a stated time."),
    "identify": ("identify", "Find out what a backend really computes."),
    "compare": ("compare", "Find the calls that resize your pictures alike."),
    "diff": ("saved", "Show what changed between two saved runs."),
    "merge": ("saved", "Join the shards of a run, and gate on the whole."),
    "report": ("saved", "Render a saved run's reports again."),
    "init": ("init", "Write a config, a shim, a case file and a CI workflow."),
    "schema": ("cases", "Print the JSON Schema of case files."),
    "include-dir": ("cases", "Print the folder that holds kernelgate.h."),
}
_CHECKING = ("run", "fuzz", "identify", "compare")
_GATING = ("run", "bench", "fuzz", "merge")
# With what it imports, this has the tasks of a green run.
_TASKS = "kernelgate.session.fault_task"


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module, summary = _COMMANDS[cmd_name]
        function = f"{cmd_name.replace('-', '_')}_command"
        command: click.Command = getattr(importlib.import_module(f".{module}", __name__), function)
        command.help = f"{summary}\n\n{command.callback.__doc__ or ''}"
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in _COMMANDS.items()])


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(VERSION, prog_name="kernelgate")
def kernelgate() -> None:
    """A conformance harness for resize and warp kernels.

    Exit status 0 means that the gate passes, 1 that it does not, and 2 that there is no verdict.
    """


def main() -> None:
    gc.set_threshold(200_000, 50, 50)  # a run makes millions of objects, and next to no cycles
    for ending in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(ending) is signal.SIG_DFL:
            signal.signal(ending, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    checks_backends = sys.argv[1:] and sys.argv[1] in _CHECKING
    if checks_backends:
        os.environ.update({**QUICK_START, **os.environ})
    try:
        with open_nursery(_TASKS) if checks_backends else nullcontext():
            status = kernelgate.main(prog_name="kernelgate", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        status = _no_verdict(error.format_message())
    except click.Abort:
        status = _refuse("interrupted")
    except InputError as error:
        status = _refuse(str(error))
    except OSError as error:
        status = _refuse(f"{os.fsdecode(error.filename or 'the system')}: {error.strerror}")
    gc.freeze()  # or leaving would walk the run's objects once more
    sys.exit(status)


def _refuse(message: str) -> int:
    click.echo(printable_lines(message), err=True)
    return _no_verdict(message)


def _no_verdict(reason: str) -> int:
    """Say so where the command's reports go, even if some of its arguments could not be read."""
    name, *arguments = sys.argv[1:] or [""]
    if name in _GATING and (command := kernelgate.get_command(click.Context(kernelgate), name)):
        from ..reports.withdrawal import withdraw_verdict

        leniently: dict[str, Any] = {"resilient_parsing": True, "ignore_unknown_options": True}
        if out := command.make_context(name, arguments, **leniently).params.get("out"):
            withdraw_verdict(out, reason)
    return NO_VERDICT
