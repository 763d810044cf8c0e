import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime

from inoculum.engine.hybrid import PARAMETERS, RISES, hybrid_topology, pack_curves, train_hybrids
from inoculum.models.hybrid import curves_of

TOPOLOGY = hybrid_topology(2, 3)
SIZE = TOPOLOGY.size + PARAMETERS * 3


def problem(seed, rise):
    """Packed curves of very unequal length, and their exact loss in float64."""
    random = np.random.default_rng(seed)
    x, condition = random.uniform(-1, 1, (40, 2)), np.r_[np.arange(40), random.geometric(0.2, 300) % 40]
    log_time, y, weight = random.normal(size=340), random.normal(size=340), random.uniform(1, 3, 340)
    side = random.choice([-1, 0, 0, 1], 340)

    def loss(weights):
        miss = curves_of(TOPOLOGY, rise, weights[None], x[condition], log_time[:, None])[:, 0] - y
        return (
            np.average(np.where(side * miss > 0, 0, miss) ** 2, weights=weight) / 2
            + 0.01 * weights @ weights / 2
        )

    return pack_curves(x, condition, log_time, y, weight, side), loss, random.normal(0, 0.3, SIZE)


@given(st.integers(0, 1000), st.sampled_from(RISES))
def test_the_compiled_loss_is_the_exact_one(seed, rise):
    curves, loss, start = problem(seed, rise)
    assert train_hybrids(TOPOLOGY, rise, start[None], curves, np.full(SIZE, 0.01), 0)[1][0] == pytest.approx(
        loss(start), 1e-4
    )


@pytest.mark.parametrize("rise", RISES)
def test_the_first_step_runs_down_the_gradient_by_finite_differences(rise):
    curves, loss, start = problem(1, rise)
    step = train_hybrids(TOPOLOGY, rise, start[None], curves, np.full(SIZE, 0.01), 1)[0][0] - start
    gradient = approx_fprime(start, loss, 1e-7)
    np.testing.assert_allclose(-step / np.linalg.norm(step), gradient / np.linalg.norm(gradient), atol=2e-4)
