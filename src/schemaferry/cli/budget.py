"""`schemaferry budget`."""

from __future__ import annotations

from collections.abc import Sequence

import click

from ..lint.budget import budget_of
from ..report.budget import budget_json, budget_lines
from ..report.terminal import tally
from . import options
from .session import FINDINGS, OK, Session, echo, with_session

_LISTS_SHOWN = 5


@click.command("budget")
@options.paths
@options.targets
@options.formats()
@options.setting(
    "--top",
    type=click.IntRange(0),
    metavar="N",
    help=f"How many of the costliest lists to name. [default: {_LISTS_SHOWN}; all in JSON]",
)
@options.adapt
@options.sources
@options.wire
@options.config
@with_session
def command(session: Session, paths: Sequence[str]) -> int:
    """Show each target's limits against what is used.

    The status is 1 if anything is past a figure that a target is known to reject.
    """
    targets = session.targets()
    definitions = session.load(paths)
    budgets = [budget_of(definitions, target, session.options) for target in targets]
    if session.format == "json":
        session.print_json(budget_json(budgets, session.get("top")))
    else:
        echo(budget_lines(budgets, session.get("top", _LISTS_SHOWN)) if definitions else ["No tools found."])
        echo([f"Result: {tally(found for each in budgets for found in each.diagnostics)}"])
    return OK if all(each.ok for each in budgets) else FINDINGS
