"""One path for parallel work: threads here or a Dask cluster, with progress and cancelling."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack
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


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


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

    def each(self, stage: str, pieces: Sequence[Callable[[], T]]) -> Iterator[T]:
        """Run the pieces and give their results in order.

        A piece is a `functools.partial` of a module-level function, so that it can be sent to a cluster.
        It carries its own seed, and spends its time in `nogil` kernels for well under a second,
        since the pieces in hand run on after cancelling.
        """
        self.tell(stage, 0, len(pieces))
        executor = self._cluster() if self._cluster else ThreadPoolExecutor(self.jobs)
        try:
            with threadpool_limits(1):
                waiting: list[Future[T]] = [executor.submit(piece) for piece in pieces][::-1]
                while waiting:
                    # In short waits, so that Ctrl-C and a cancel button are heard on every system.
                    if waiting[-1].done() or wait(waiting[-1:], timeout=0.1).done:
                        yield waiting.pop().result()
                    self.tell(stage, len(pieces) - len(waiting), len(pieces))
        finally:
            executor.shutdown(wait=False, cancel_futures=True)

    def run(self, stage: str, pieces: Sequence[Callable[[], T]]) -> list[T]:
        return list(self.each(stage, pieces))
