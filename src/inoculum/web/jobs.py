"""A page's slow work, in a thread of its own so that the page stays alive."""

import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Generic, TypeVar

from shiny import reactive
from shiny.types import SilentCancelOutputException

from inoculum.common.work import Progress
from inoculum.web.calls import Call
from inoculum.web.problems import explained

_GLANCE = 0.1  # seconds between looks at a running job
_PATIENCE = 0.3  # seconds within which work needs no progress bar
_Made = TypeVar("_Made")


def _in_thread(work: Callable[[], _Made]) -> Future[_Made]:
    thread = ThreadPoolExecutor(1)
    future = thread.submit(work)
    thread.shutdown(wait=False)
    return future


class Pending(SilentCancelOutputException):
    """A page cannot be drawn yet, and stays as it is. The message says what it waits for."""


class Errand(Generic[_Made]):
    """Work that drawing a page needs. All tabs are drawn by one thread, which must not wait long."""

    def __init__(self) -> None:
        self._last: tuple[object, Future[_Made]] | None = None

    def result(self, subject: object, title: str, work: Callable[[], _Made]) -> _Made:
        """The work is begun once for each `subject`. Until it ends, whoever asks is woken again shortly."""
        if self._last is None or self._last[0] != subject:
            self._last = subject, _in_thread(work)
            wait([self._last[1]], _PATIENCE)
        if not self._last[1].done():
            reactive.invalidate_later(_GLANCE)
            raise Pending(title)
        return self._last[1].result()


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
        self._latest = Attempt()
        self._latest.future = _in_thread(partial(work, self._latest.hear))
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
