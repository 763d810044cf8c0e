from threading import Event

import pytest

reactive = pytest.importorskip("shiny.reactive")

from inoculum.web.jobs import Errand, Pending  # noqa: E402


def test_a_slow_errand_does_not_hold_up_the_thread_that_draws(monkeypatch):
    errand, release, begun = Errand(), Event(), []
    monkeypatch.setattr(reactive, "invalidate_later", lambda seconds: None)

    def work():
        begun.append(True)
        return release.wait(180)

    for _ in range(2):
        with pytest.raises(Pending, match="Reading"):
            errand.result("plate.csv", "Reading", work)
    release.set()
    while True:
        try:
            assert errand.result("plate.csv", "Reading", work)
            break
        except Pending:
            continue
    assert len(begun) == 1
