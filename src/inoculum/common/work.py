"""One path for parallel work: threads here or a Dask cluster, with progress and cancelling."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, closing
from itertools import islice
from typing import Any, Self, TypeVar

from threadpoolctl import threadpool_limits

from inoculum.common.errors import InputError
from inoculum.common.extras import require

T = TypeVar("T")

# Called with the stage, the work done and the work in all. It cancels by raising.
Progress = Callable[[str, int, int], None]


# Kernels add to this while they compile, so that a wait can be explained.
compiling: list[str] = []
COMPILING = "Compiling the engine for this computer; this happens once"
WAITING = "Waiting for the cluster's workers"

_AHEAD = 32  # pieces handed out for each thread, so that one slow piece idles no other


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class ThreadPool:
    def __init__(self, threads: int) -> None:
        self._executor = ThreadPoolExecutor(threads)
        self.submit, self.result = self._executor.submit, Future.result

    def close(self) -> None:
        self._executor.shutdown(wait=False, cancel_futures=True)


class Work:
    """Where pieces of work run, and who hears how far they are.

    `scheduler` is a Dask address or client. Use it in a `with` block, which connects and disconnects.
    """

    def __init__(
        self, jobs: int | None = None, progress: Progress | None = None, scheduler: Any = None
    ) -> None:
        if jobs is not None and jobs < 1:
            raise InputError(f"--jobs must be 1 or more, not {jobs}.")
        self.jobs, self.progress, self.scheduler = min(jobs or cores(), cores()), progress, scheduler
        self._cluster: Any = None
        self._open = ExitStack()

    def __enter__(self) -> Self:
        if self.scheduler is not None:
            self._cluster = self._open.enter_context(
                require("cluster", "inoculum.common.cluster").joined(self.scheduler)
            )
        # BLAS threads would fight ours for the cores, and make sums depend on their number.
        self._open.enter_context(threadpool_limits(1))
        return self

    def __exit__(self, *_: object) -> None:
        self._open.close()

    def tell(self, stage: str, done: int = 0, total: int = 0) -> None:
        if self.progress:
            self.progress(*((COMPILING, 0, 0) if compiling else (stage, done, total)))

    @property
    def threads(self) -> int:
        """How many pieces can run at once just now. Never size the pieces by it."""
        return int(self._cluster.threads) if self._cluster else self.jobs

    def each(self, stage: str, pieces: Iterable[Callable[[], T]], total: int = 0) -> Iterator[T]:
        """Run the pieces and give their results in order. Pieces that are made as needed come with a `total`.

        A piece is a `functools.partial` of a module-level function, so that it can be sent to a cluster.
        It carries its own seed, and spends its time in `nogil` kernels for well under a second,
        since the pieces in hand run on after cancelling.
        """
        total, pieces = len(pieces) if isinstance(pieces, Sized) else total, iter(pieces)
        self.tell(stage, 0, total)
        pool = self._cluster.pool() if self._cluster else ThreadPool(self.jobs)
        waiting: deque[Future[T]] = deque()
        done, threads = 0, self.threads
        with closing(pool), threadpool_limits(1):
            while True:
                waiting.extend(
                    map(pool.submit, islice(pieces, max(_AHEAD * (threads + 1) - len(waiting), 0)))
                )
                if not waiting:
                    return
                # In short waits, so that Ctrl-C and a cancel button are heard on every system.
                if waiting[0].done() or wait([waiting[0]], timeout=0.1).done:
                    done += 1
                    yield pool.result(waiting.popleft())
                else:
                    threads = self.threads
                self.tell(stage if threads else WAITING, done, total)

    def run(self, stage: str, pieces: Sequence[Callable[[], T]]) -> list[T]:
        return list(self.each(stage, pieces))
