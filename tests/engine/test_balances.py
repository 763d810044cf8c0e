import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.integrate import solve_ivp

from inoculum.engine import balances as b


def constants(**given):
    values = np.zeros(b.SHARED + b.EACH)
    values[[b.FED, b.RETAINED, b.VESSEL]] = 1.0, 1.0, 1e-30
    for name, value in given.items():
        own = name in ("GROWING", "FEEDING", "TRANSFER", "SATURATION")
        values[getattr(b, name) + b.SHARED * own] = value
    return values[:, None]


def run(values, mu_max, start, times, flows=(0.0, 0.0, 1.0, 0.0)):
    held = np.tile(flows, (1, len(times), 1))
    held[0, :, 2] += flows[0] * times
    rates, length = np.full((1, len(times), 1), mu_max), np.array([len(times)])
    return b.integrate(values, rates, np.array(start)[None, :, None], times[None], length, held, 1e-5)[
        0, ..., 0
    ]


@given(
    st.floats(4, 20),
    st.floats(1e-3, 0.3),
    st.sampled_from(["KS", "CONTOIS"]),
    st.floats(0, 3),
    st.sampled_from([0.0, 0.5]),
    st.sampled_from([0.0, 800.0]),
)
def test_it_agrees_with_scipy_also_where_the_substrate_runs_out(mu_max, half, law, haldane, feed, kla):
    made = -0.03 * kla if kla else 0.7

    def rates(t, y):
        x, s, p = y
        mu = mu_max * s / ((half if law == "KS" else half * x) + abs(s) + haldane * s * s)
        d, uptake = feed / (1 + feed * t), 1.1 * mu + 0.2 * s / (b.TRACE + abs(s))
        gate = p / (b.TRACE + abs(p)) if kla else 1.0
        return [(mu - d) * x, d * (2 - s) - uptake * x, made * mu * x * gate + kla * (1 - p) - d * p]

    times, start = np.linspace(0, 2, 15), [0.02, 1.0, 1.0 if kla else 0.0]
    values = constants(
        **{law: half}, HALDANE=haldane, NEED=1.1, MAINTENANCE=0.2, GROWING=made, TRANSFER=kla, SATURATION=1
    )
    exact = solve_ivp(rates, (0, 2), start, "LSODA", times, rtol=1e-9, atol=1e-12).y.T
    found = run(values, mu_max, start, times, (feed, 2.0, 1.0, 0.0))
    assert found.min() >= 0
    assert np.abs(found - exact).max() < 1e-4


def test_a_lag_delays_growth_by_its_length():
    times = np.array([0.0, 10.0])
    grown = run(constants(KS=1e-9, LAG=0.2), 1.0, [1e-4, 1.0, 0.0], times)
    assert np.log(grown[1, 0] / 1e-4) == pytest.approx(9.8, abs=1e-3)


def test_constants_of_the_wrong_length_never_reach_the_kernel():
    with pytest.raises(ValueError, match="do not suit"):
        run(constants()[:-1], 1.0, [0.1, 1.0, 0.0], np.arange(3.0))
