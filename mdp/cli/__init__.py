"""The `mdp` command. Each verb is a module, and imports what it needs only when it runs."""

import gc
import io
import signal
import sys
import warnings
from typing import Annotated, Any, NoReturn

import typer
from typer.core import TyperOption

from .audit import audit
from .compare import compare
from .demo import demo
from .evaluate import evaluate
from .messages import say
from .parameters import as_command
from .pareto import pareto
from .recommend import recommend
from .rerank import rerank
from .solve import solve
from .split import split
from .tune import tune
from .warmup import warmup

app = typer.Typer(
    help="Choose the k of n items that differ the most.",
    add_completion=False,
    pretty_exceptions_enable=False,
)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print("mdp", version("mdp-diversity"))
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


for verb in solve, rerank, pareto, split, recommend, evaluate, audit, compare, tune, warmup, demo:
    app.command()(as_command(verb))


def _program() -> Any:
    """Typer's command, without the `<bool>` that it shows beside flags, which take no value."""
    program: Any = typer.main.get_command(app)
    for command in program, *program.commands.values():
        for option in command.get_params(typer.Context(command)):
            if isinstance(option, TyperOption) and option.is_flag:
                option.metavar = ""
    return program


def main(arguments: list[str] | None = None) -> int:
    """Run a command, and turn any fault in its input into one line and an exit code."""
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("always", UserWarning)
            warnings.showwarning = lambda message, *_: say(f"warning: {message}")
            return int(_program()(arguments or ["--help"], "mdp", standalone_mode=False) or 0)
    except typer.TyperException as error:
        say(f"error: {error.format_message()}")
        return 2
    except (ValueError, OSError, MemoryError) as error:
        say(f"error: {error}")
        return 1


def run() -> NoReturn:
    """The program's entry point."""
    gc.set_threshold(100_000)  # collecting during the imports takes a tenth of a short run
    for number in signal.Signals:
        # Windows has no SIGHUP, and under nohup it must stay ignored.
        if number.name in ("SIGTERM", "SIGHUP") and signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, _stop)
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            encoding = "utf-8" if stream.encoding == "ascii" else None
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    code = main()
    gc.freeze()  # a last collection at exit would only cost time
    sys.exit(code)


def _stop(number: int, _: object) -> NoReturn:
    """Exit by an exception, so that drafts of the output are removed on the way out."""
    sys.exit(128 + number)
