"""Local processes or a Dask cluster, behind one interface."""

import multiprocessing
import multiprocessing.connection
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from typing import Any, Protocol

from npuemu._cores import usable_cores
from npuemu.errors import Error, needs_extra

_CONNECT_SECONDS = 30


class Workers(Protocol):
    def count(self) -> int: ...
    def submit(self, function: Callable[..., Any], *arguments: Any) -> "Future[Any]": ...
    def close(self) -> None: ...


def _follow_parent() -> None:
    """A worker ends with the sweep, even if that is killed, and leaves Ctrl-C to it."""

    def watch() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        multiprocessing.connection.wait([parent.sentinel])
        os.killpg(0, signal.SIGKILL)

    os.setpgrp()  # So that Vela goes with it.
    signal.signal(signal.SIGTERM, lambda *_: os.killpg(0, signal.SIGKILL))
    threading.Thread(target=watch, daemon=True).start()


class LocalWorkers:
    def __init__(self, jobs: int | None) -> None:
        self._count = jobs or usable_cores()
        self._others = set(multiprocessing.active_children())
        self._pool = self._start()

    def _start(self) -> Executor:
        # Not forked, since another thread may be in the library.
        return ProcessPoolExecutor(self._count, multiprocessing.get_context("spawn"), _follow_parent)

    def count(self) -> int:
        return self._count

    def submit(self, function: Callable[..., Any], *arguments: Any) -> "Future[Any]":
        try:
            return self._pool.submit(function, *arguments)
        except BrokenExecutor:
            self._pool = self._start()
            return self._pool.submit(function, *arguments)

    def close(self) -> None:
        for process in set(multiprocessing.active_children()) - self._others:
            process.terminate()
        self._pool.shutdown(cancel_futures=True)


class DaskWorkers:
    """Dask itself gives a lost worker's tasks to the others."""

    def __init__(self, scheduler: str) -> None:
        with needs_extra("dask"):
            from distributed import Client
        try:
            self._client = Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise Error(f"{scheduler}: no Dask scheduler answers there: {error}") from error
        self._executor = self._client.get_executor(pure=False)

    def count(self) -> int:
        return max(sum(self._client.nthreads().values()), 1)

    def submit(self, function: Callable[..., Any], *arguments: Any) -> "Future[Any]":
        future: Future[Any] = self._executor.submit(function, *arguments)
        return future

    def close(self) -> None:
        self._executor.shutdown(wait=False)
        self._client.close()
