"""`schemaferry completion`."""

from __future__ import annotations

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

from . import options

_SHELLS = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}


@click.command("completion")
@click.argument("shell", type=options.choice(*_SHELLS))
@click.pass_context
def command(context: click.Context, shell: str) -> None:
    """Print the script that completes commands, flags and targets in a shell.

    For bash, put this in ~/.bashrc: eval "$(schemaferry completion bash)"
    """
    click.echo(_SHELLS[shell](context.find_root().command, {}, "schemaferry", "_SCHEMAFERRY_COMPLETE").source())
