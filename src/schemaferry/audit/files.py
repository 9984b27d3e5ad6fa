"""Reads stored answers as a stream of lines, whatever is wrong with the file."""

from __future__ import annotations

import gzip
import json
import os
import sys
import zlib
from codecs import BOM_UTF8
from collections.abc import Collection, Iterator
from contextlib import nullcontext
from io import BufferedIOBase, BufferedReader
from itertools import chain
from pathlib import Path
from typing import NamedTuple, cast

from ..findings.errors import UsageError
from ..schema.limits import MAX_ANSWER_BYTES

STANDARD_INPUT = "-"
LINE_SUFFIXES = (".jsonl", ".ndjson", ".log")
SUFFIXES = (*LINE_SUFFIXES, ".json", ".txt")

_BLOCK = 1 << 16
_GZIP = b"\x1f\x8b"
_TOO_LONG = f"it is over {MAX_ANSWER_BYTES >> 20} MiB, which is the limit"


class AnswerFile(NamedTuple):
    name: str
    may_be_one_answer: bool
    """Whether a single answer may be spread over its lines."""


class Batch(NamedTuple):
    """Consecutive lines, or else the reason why one could not be read."""

    line: int
    texts: list[bytes]
    damage: str = ""


def answer_files(paths: Collection[str], skip: Collection[Path] = ()) -> Iterator[AnswerFile]:
    """Folders are read in the order of their names. `skip` holds real paths that are no answers."""
    if missing := [path for path in paths if path != STANDARD_INPUT and not os.path.exists(path)]:
        raise UsageError(f"{missing[0]}: there is no such file or folder.")
    for path in dict.fromkeys(paths):
        if path != STANDARD_INPUT and os.path.isdir(path):
            yield from _in_folder(path, skip)
        else:
            yield AnswerFile(path, _suffix(path) == ".json")


def batches(file: AnswerFile) -> Iterator[Batch]:
    """Raises `OSError` if the file cannot be opened."""
    standard_input = file.name == STANDARD_INPUT
    with nullcontext(cast("BufferedReader", sys.stdin.buffer)) if standard_input else open(file.name, "rb") as raw:
        lines = _lines(gzip.GzipFile(fileobj=raw) if raw.peek(2).startswith(_GZIP) else raw)
        yield from _lines_or_whole(lines) if file.may_be_one_answer else lines


def _in_folder(folder: str, skip: Collection[Path]) -> Iterator[AnswerFile]:
    def fail(error: OSError) -> None:
        raise error

    skipped_names = {path.name for path in skip}
    for holder, folders, names in os.walk(folder, onerror=fail):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        for name in sorted(names):
            path = os.path.join(holder, name)
            is_skipped = name.startswith(".") or (name in skipped_names and Path(path).resolve() in skip)
            if _suffix(name) in SUFFIXES and not is_skipped and os.path.isfile(path):
                yield AnswerFile(path, _suffix(name) not in LINE_SUFFIXES)


def _suffix(name: str) -> str:
    return os.path.splitext(name.lower().removesuffix(".gz"))[1]


def _lines(stream: BufferedIOBase) -> Iterator[Batch]:
    number, unfinished = 1, bytearray()
    try:
        while block := stream.read1(_BLOCK):
            first, *others = block.split(b"\n")
            # The rest of a line that is too long is dropped as it comes.
            if len(unfinished) <= MAX_ANSWER_BYTES:
                unfinished += first
            if others:
                yield _one_line(number, unfinished)
                yield Batch(number + 1, others[:-1])
                number, unfinished = number + len(others), bytearray(others[-1])
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        yield Batch(number, [], f"the gzip data is cut off or damaged here, so the rest is lost ({error})")
    else:
        yield _one_line(number, unfinished)


def _one_line(number: int, text: bytearray) -> Batch:
    if len(text) > MAX_ANSWER_BYTES:
        return Batch(number, [], _TOO_LONG)
    return Batch(number, [bytes(text).removeprefix(BOM_UTF8)])


def _lines_or_whole(lines: Iterator[Batch]) -> Iterator[Batch]:
    """Many tools name JSON Lines `.json`. A file whose first line is whole JSON is taken for that."""
    start = next((batch for batch in lines if batch.damage or any(map(bytes.strip, batch.texts))), None)
    if start is None:
        yield Batch(1, [], "the file is empty")
    elif start.damage or _is_json(next(filter(bytes.strip, start.texts))):
        yield from chain([start], lines)
    else:
        yield _whole(chain([start], lines))


def _whole(lines: Iterator[Batch]) -> Batch:
    text = bytearray()
    for batch in lines:
        text += b"".join(line + b"\n" for line in batch.texts)
        if batch.damage or len(text) > MAX_ANSWER_BYTES:
            return Batch(1, [], batch.damage or _TOO_LONG)
    return Batch(1, [bytes(text)])


def _is_json(text: bytes) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True
