"""One path for parallel work: threads here or a Dask cluster, with progress and cancelling."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import Any, TypeVar

from joblib import Parallel, cpu_count, delayed
from threadpoolctl import threadpool_limits

from inoculum.common.errors import InputError

T = TypeVar("T")

# Called with the stage, the work done and the work in all. It cancels by raising.
Progress = Callable[[str, int, int], None]


@dataclass(frozen=True)
class Work:
    """Where pieces of work run, and who hears how far they are."""

    jobs: int | None = None
    progress: Progress | None = None
    scheduler: Any = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"--jobs must be 1 or more, not {self.jobs}.")

    def tell(self, stage: str, done: int = 0, total: int = 0) -> None:
        if self.progress:
            self.progress(stage, done, total)

    def each(self, stage: str, pieces: Sequence[Callable[[], T]]) -> Iterator[T]:
        """Run the pieces and give their results in order.

        A piece is a `functools.partial` of a module-level function, so that it can be sent to a cluster.
        It carries its own seed, and spends its time in `nogil` kernels for well under a second,
        since cancelling waits for the pieces in hand.
        """
        self.tell(stage, 0, len(pieces))
        threads = min(self.jobs or cpu_count(), cpu_count())
        parallel = Parallel(threads, backend="threading", return_as="generator", batch_size=1)
        # BLAS threads would fight ours for the cores, and make sums depend on their number.
        with threadpool_limits(1), closing(parallel(delayed(piece)() for piece in pieces)) as results:
            for done, result in enumerate(results, 1):
                self.tell(stage, done, len(pieces))
                yield result

    def run(self, stage: str, pieces: Sequence[Callable[[], T]]) -> list[T]:
        return list(self.each(stage, pieces))
