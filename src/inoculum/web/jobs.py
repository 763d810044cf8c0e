"""A page's slow work, in a thread of its own so that the page stays alive."""

import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

from shiny import reactive

from inoculum.common.work import Progress
from inoculum.web.calls import Call
from inoculum.web.problems import explained

_GLANCE = 0.1  # seconds between looks at a running job


@dataclass(frozen=True, eq=False)
class Outcome:
    call: Call
    result: Any
    html: str


@dataclass(eq=False)
class Attempt:
    future: Future[Outcome] = field(init=False)
    began: float = field(default_factory=time.monotonic)
    progress: tuple[str, int, int] = ("Starting", 0, 0)
    cancelled: bool = False

    def hear(self, stage: str, done: int, total: int) -> None:
        if self.cancelled:
            raise CancelledError
        self.progress = stage, done, total


class Job:
    """A failed or cancelled attempt leaves the last outcome on screen."""

    def __init__(self) -> None:
        self.running: reactive.Value[Attempt | None] = reactive.Value(None)
        self.outcome: reactive.Value[Outcome | None] = reactive.Value(None)
        self.problem: reactive.Value[str | None] = reactive.Value(None)
        self._latest: Attempt | None = None

    def start(self, work: Callable[[Progress], Outcome]) -> None:
        self.stop()
        self._latest, thread = Attempt(), ThreadPoolExecutor(1)
        self._latest.future = thread.submit(work, self._latest.hear)
        thread.shutdown(wait=False)
        self.running.set(self._latest)
        self.problem.set(None)

    def stop(self) -> None:
        if self._latest:
            self._latest.cancelled = True

    def cancel(self) -> None:
        self.stop()
        self.running.set(None)

    def watched(self) -> Attempt | None:
        """The running attempt. Whoever asks is woken again shortly."""
        if attempt := self.running():
            reactive.invalidate_later(_GLANCE)
        return attempt

    def collect(self) -> Outcome | None:
        """The outcome of an attempt that has just ended well."""
        if (attempt := self.watched()) is None or not attempt.future.done():
            return None
        self.running.set(None)
        if error := attempt.future.exception():
            self.problem.set(explained(error))
            return None
        self.outcome.set(attempt.future.result())
        return attempt.future.result()
