"""`schemaferry targets`."""

from __future__ import annotations

from collections.abc import Sequence

import click

from . import options
from .session import OK, Session, echo, with_session


@click.command("targets")
@click.argument("ids", nargs=-1, metavar="[ID]...", shell_complete=options.complete_targets)
@options.targets
@options.formats()
@options.config
@with_session
def command(session: Session, ids: Sequence[str]) -> int:
    """Show what each target does with each keyword, its limits, and the evidence."""
    from ..report.targets import target_json, target_lines

    chosen = [*ids, *session.flags.get("targets", ())] or ["all"]
    targets = Session(session.command, {**session.flags, "targets": chosen}).targets()
    if session.format == "json":
        session.print_json({"targets": [target_json(target) for target in targets]})
    else:
        echo(target_lines(targets))
    return OK
