import threading
import time
from functools import partial

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from inoculum import InputError
from inoculum.common.work import Work


def late(value, seconds=0.0):
    time.sleep(seconds)
    return value


def test_results_come_in_order_and_progress_counts_them():
    heard = []
    pieces = [partial(late, each, 0.02 if each == 0 else 0.0) for each in range(300)]
    assert Work(2, lambda *told: heard.append(told)).run("Counting", pieces) == list(range(300))
    assert (heard[0], heard[-1]) == (("Counting", 0, 300), ("Counting", 300, 300))
    assert Work().run("Nothing", []) == []


def test_pieces_are_made_only_a_little_ahead():
    numbers = iter(range(10**9))
    results = Work(2).each("Counting", (partial(late, each) for each in numbers), 10**9)
    assert [next(results) for _ in range(500)] == list(range(500))
    results.close()
    assert next(numbers) < 1000


def test_cancelling_does_not_wait_for_the_piece_in_hand_and_starts_no_other():
    begun, release, started = threading.Event(), threading.Event(), []

    def piece():
        started.append(threading.current_thread())
        begun.set()
        assert release.wait(60)

    def cancel(*_):
        if begun.is_set():
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Work(1, cancel).run("Waiting", [piece] * 5)
    assert started[0].is_alive()
    release.set()
    started[0].join()
    assert len(started) == 1


def test_a_pieces_error_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        Work().run("Dividing", [partial(divmod, 1, 1), partial(divmod, 1, 0)])


def test_blas_has_one_thread_while_pieces_run():
    with threadpool_limits(2), Work() as work:
        assert {
            each["num_threads"]
            for each in work.run("Asking", [threadpool_info])[0]
            if each["user_api"] == "blas"
        } == {1}


def test_jobs_below_one_are_refused():
    with pytest.raises(InputError, match="--jobs"):
        Work(0)
