"""The client, on our standard input and output.

Threads do the reading and the writing: the streams may be files or terminals, and a client that stops reading must
not keep us from a signal.
"""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from threading import Thread

_MOST_UNWRITTEN = 64
_FLUSH_SECONDS = 5


class Client:
    def __init__(self) -> None:
        self.lines: asyncio.Queue[bytes] = asyncio.Queue()
        self.has_left = asyncio.Event()
        self._unwritten: SimpleQueue[bytes | None] = SimpleQueue()
        self._writer = Thread(target=self._write, daemon=True)

    def start(self) -> None:
        self._loop = asyncio.get_running_loop()
        Thread(target=self._read, daemon=True).start()
        self._writer.start()

    def send(self, line: bytes) -> None:
        self._unwritten.put(line)

    async def catch_up(self) -> None:
        while self._unwritten.qsize() > _MOST_UNWRITTEN:
            await asyncio.sleep(0.001)

    def flush(self) -> None:
        self._unwritten.put(None)
        if self._writer.is_alive():
            self._writer.join(_FLUSH_SECONDS)

    def _read(self) -> None:
        # Not `sys.stdin`: Python aborts at exit if a thread is still reading that.
        with suppress(OSError), open(os.dup(0), "rb") as stream:
            for line in filter(None, map(bytes.strip, stream)):
                self._in_loop(self.lines.put_nowait, line)
        self._in_loop(self.has_left.set)

    def _write(self) -> None:
        with suppress(OSError), open(os.dup(1), "wb") as stream:
            for line in iter(self._unwritten.get, None):
                stream.write(line + b"\n")
                stream.flush()
        self._in_loop(self.has_left.set)

    def _in_loop(self, callback: Callable[..., None], *arguments: bytes) -> None:
        # The threads outlive the loop.
        with suppress(RuntimeError):
            self._loop.call_soon_threadsafe(callback, *arguments)
