"""Write a tool or a response schema once, and carry it to every LLM provider and the answer back."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .version import __version__

if TYPE_CHECKING:
    from .adapter import Adapter, adapt
    from .compiler import CompileResult, compile
    from .findings.errors import AnswerError, EncodeError, Error, Problem, SourceError, UsageError, Violation
    from .findings.records import Diagnostic, Transformation
    from .lint.check import CheckResult, check
    from .sources.definition import Definition
    from .sources.files import load
    from .targets.registry import target
    from .targets.target import Target
    from .toolset import ToolCall, ToolSet, adapt_tools

# Each name is imported on first use, so that the command starts fast.
_MODULES = {
    "adapter": ("Adapter", "adapt"),
    "compiler": ("CompileResult", "compile"),
    "findings.errors": ("AnswerError", "EncodeError", "Error", "Problem", "SourceError", "UsageError", "Violation"),
    "findings.records": ("Diagnostic", "Transformation"),
    "lint.check": ("CheckResult", "check"),
    "sources.definition": ("Definition",),
    "sources.files": ("load",),
    "targets.registry": ("target",),
    "targets.target": ("Target",),
    "toolset": ("ToolCall", "ToolSet", "adapt_tools"),
}

__all__ = [
    "Adapter",
    "AnswerError",
    "CheckResult",
    "CompileResult",
    "Definition",
    "Diagnostic",
    "EncodeError",
    "Error",
    "Problem",
    "SourceError",
    "Target",
    "ToolCall",
    "ToolSet",
    "Transformation",
    "UsageError",
    "Violation",
    "__version__",
    "adapt",
    "adapt_tools",
    "check",
    "compile",
    "load",
    "target",
]


def __dir__() -> list[str]:
    return __all__


if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for module, names in _MODULES.items():
            if name in names:
                globals()[name] = getattr(import_module(f"{__name__}.{module}"), name)
                return globals()[name]
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
