"""The command line. Commands import the engine when they run, so that help and completion are quick."""

import logging
import signal
import sys
import traceback

import typer

from terrace.cli import building, developing, looking, operating, serve, services, source, starting
from terrace.errors import PlatformError, TerraceError, storage_failure

app = typer.Typer(
    help="A layered lakehouse that checks each layer's promise on every run.",
    epilog="Exit codes: 0 done; 1 a gate refused data; 2 the project or the call is wrong; 3 a retry may help.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
_PANELS = {
    "Start": (starting.init, starting.demo),
    "Build": (building.run,),
    "Develop": (developing.check, developing.show, developing.compile, developing.diff),
    "Look": (looking.sql, looking.metric, looking.ls, building.status, looking.trace, looking.site),
    "Operate": (
        services.up,
        services.down,
        operating.withdraw,
        operating.waive,
        operating.retire,
        operating.erase,
        operating.maintain,
        operating.grants,
    ),
}
for panel, commands in _PANELS.items():
    for command in commands:
        app.command(rich_help_panel=panel)(command)
app.add_typer(serve.app, name="serve", rich_help_panel="Operate")
app.add_typer(source.app, name="source", rich_help_panel="Start")


def main() -> None:
    logging.getLogger("terrace").addHandler(logging.StreamHandler())
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app()
    except TerraceError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(error.exit_code)
    except OSError as error:
        print(f"error: {storage_failure(error)}", file=sys.stderr)
        sys.exit(PlatformError.exit_code)
    except Exception:
        # Python's own exit code, 1, would read as refused data.
        traceback.print_exc()
        sys.exit(PlatformError.exit_code)
