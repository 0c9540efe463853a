"""The subcommands. Each is a module of this folder, imported when it is used."""

import gc
import importlib
import os

import click

from ..common.errors import NoVerdict
from ..common.text import plain
from ..common.user_modules import describe

_COMMANDS = ("run", "replay", "shrink", "check", "accept", "retire", "plan", "list", "smoke", "serve", "vectors")


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            return None
        module = importlib.import_module(f".{cmd_name}", __package__)
        return next(value for value in vars(module).values() if isinstance(value, click.Command))


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="anfcheck")
def anfcheck() -> None:
    """Check a graph compiler's control flow and memory planning.

    Exit codes: 0, everything checked conforms or is known; 1, a violation; 2, no verdict.
    """
    gc.freeze()  # The command has been imported. Python need not search its modules for cycles, least of all at exit.


def exit_code() -> int:
    """Run the command line. Only a command that returns can give 0 or 1."""
    try:
        code: int = anfcheck.main(standalone_mode=False) or 0
        return code
    except click.ClickException as error:
        error.show()
    except click.Abort:
        raise KeyboardInterrupt from None
    except NoVerdict as error:
        click.echo(plain(f"anfcheck: {error}"), err=True)
    except SystemExit as error:
        click.echo(plain(f"anfcheck: no verdict, since your code called sys.exit(): {describe(error)}"), err=True)
    except Exception as error:
        if os.environ.get("ANFCHECK_DEBUG"):
            raise
        click.echo(plain(f"anfcheck: internal error: {error!r}; ANFCHECK_DEBUG=1 shows where"), err=True)
    return 2
