"""check: the compiler's own run, with nothing refused, plus the lints."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from ..findings.records import Diagnostic, in_report_order
from ..rewrites.pipeline import Translation
from ..rewrites.run import DEFAULT_UNROLL, Options
from ..rewrites.wording import Wording
from ..schema.order import Order
from ..sources.definition import Definition, Kind
from ..sources.recognise import as_definition
from ..targets.registry import TargetLike, as_targets
from ..targets.target import Target
from .as_written import rejections
from .request import request_diagnostics
from .source_lints import SOURCE_LINTS


class SourceFindings(NamedTuple):
    definition: Definition
    general: list[Diagnostic]
    """What holds for any target."""
    by_target: dict[str, list[Diagnostic]]

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return [*self.general, *(found for each in self.by_target.values() for found in each)]


class CheckResult(NamedTuple):
    targets: list[Target]
    sources: list[SourceFindings]
    request: list[Diagnostic]
    """About all the tools together."""

    @property
    def diagnostics(self) -> list[Diagnostic]:
        return in_report_order([*self.request, *(found for source in self.sources for found in source.diagnostics)])

    @property
    def ok(self) -> bool:
        return all(found.severity != "error" for found in self.diagnostics)


def check(
    source: Any,
    targets: TargetLike | Iterable[TargetLike] | None = None,
    *,
    name: str | None = None,
    kind: Kind | None = None,
    order: Order | None = None,
    order_hints: bool = False,
    unroll: int = DEFAULT_UNROLL,
    cache_control: bool | str = False,
    adapt: bool = False,
    as_written: bool = False,
) -> CheckResult:
    """What each target would refuse, change or not enforce. A list of sources is checked as one request.

    With `adapt`, only what is left after adapting. With `as_written`, also what would be refused uncompiled.
    """
    sources = source if isinstance(source, list | tuple) else [source]
    definitions = [as_definition(each, name=name, kind=kind) for each in sources]
    options = Options(adapt, order, order_hints, unroll, cache_control).checked()
    return check_definitions(definitions, as_targets(targets), options, as_written=as_written)


def check_definitions(
    definitions: Sequence[Definition], targets: list[Target], options: Options, *, as_written: bool = False
) -> CheckResult:
    general: list[list[Diagnostic]] = [[] for _ in definitions]
    by_target: list[dict[str, list[Diagnostic]]] = [{} for _ in definitions]
    request = []
    for target in targets:
        translations = [Translation(definition, target, options) for definition in definitions]
        request += request_diagnostics(translations)
        for index, translation in enumerate(translations):
            by_target[index][target.id] = own = []
            for found in _diagnostics(translation, as_written=as_written):
                if found.code.startswith(("source/", "order/sources-disagree")):
                    general[index].append(found._replace(target=None, docs_url=None))
                else:
                    own.append(found)
    for index, definition in enumerate(definitions):
        events = (event for lint in SOURCE_LINTS for event in lint(definition, options.order))
        general[index] = in_report_order(general[index] + Wording(definition, None).diagnostics(events))
    return CheckResult(targets, list(map(SourceFindings, definitions, general, by_target)), request)


def _diagnostics(translation: Translation, *, as_written: bool) -> list[Diagnostic]:
    definition, adapting = translation.definition, translation.options.adapting
    wording = Wording(definition, translation.target)
    found = wording.diagnostics(translation.events)
    if adapting:
        found = [each for each in found if each.severity != "error" or not each.supported]
    is_sent_by_hand = definition.kind == "response" and not (definition.python or adapting)
    if as_written or (is_sent_by_hand and translation.dialect.features.sent_uncompiled):
        reported = {each.pointer for each in found if each.severity == "error"}
        events = [event for event in rejections(definition.schema, translation.dialect) if event[1] not in reported]
        rejected = {event[1] for event in events}
        found = [each for each in found if not (each.severity == "info" and each.target and each.pointer in rejected)]
        found = in_report_order(found + wording.diagnostics(events))
    return found
