import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from inoculum.engine.streams import uniforms


def splitmix(state):
    """Steele, Lea and Flood's generator, in Python's own integers."""
    while True:
        state = z = (state + 0x9E3779B97F4A7C15) % 2**64
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        z = (z ^ z >> 27) * 0x94D049BB133111EB % 2**64
        yield z ^ z >> 31


@given(st.integers(0, 2**64 - 1))
def test_a_stream_is_splitmix64(seed):
    stream = splitmix(next(splitmix(next(splitmix(seed)))))
    assert uniforms(seed, range(1, 2), 5)[0].tolist() == [(next(stream) >> 11) / 2**53 for _ in range(5)]


@given(st.integers(0, 2**32), st.integers(0, 20), st.integers(1, 9))
def test_a_restart_draws_the_same_in_any_company(seed, first, count):
    together = uniforms(seed, range(30), 12)
    assert np.array_equal(uniforms(seed, range(first, first + 5), count), together[first : first + 5, :count])


def test_draws_are_uniform_and_unrelated_across_restarts_and_seeds():
    draws = np.vstack([uniforms(seed, range(10), 4000) for seed in range(3)])
    assert stats.kstest(draws.ravel(), "uniform").pvalue > 0.01
    assert np.abs(np.corrcoef(draws) - np.eye(30)).max() < 0.07
    assert len(np.unique(draws)) == draws.size
