import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import inoculum
from inoculum.tables.encoding import Numeric
from inoculum.workflows.profiler import profile, stops, typical


@given(st.lists(st.floats(-1e6, 1e6).map(lambda each: round(each, 4)), min_size=1, max_size=8))
def test_stops_cover_the_tested_range(values):
    each = Numeric(name="x", low=0, high=0, median=0).fitted_to(np.array(values))
    found = stops(each)
    assert 1 < len(found) < 200 and (np.diff(found) > 0).all()
    assert found[0] <= each.low <= typical(each) <= each.high <= found[-1]
    assert found[0] >= 0 or each.low < 0


def test_each_sweep_is_what_predict_gives():
    table = pd.DataFrame(
        {"dose": np.tile([0, 1, 4, 16, 64, 256], 3), "strain": np.repeat(["a", "b", "c"], 6)}
    )
    table["cfu"] = 10 ** (7 - np.log1p(table["dose"]) / 2 + table.index // 6 + np.sin(table.index) / 10)
    model = inoculum.fit(table, "cfu", model="polynomial", jobs=1)
    found = profile(model.record, [300.0, "b"])
    assert [each.outside for each in found.sweeps] == [True, False]
    for sweep in found.sweeps:
        rows = found.settings.loc[[0] * len(sweep.values)].assign(**{sweep.input.name: sweep.values})
        predicted = model.predict(rows.reset_index(drop=True))[["cfu_pred", "cfu_low", "cfu_high"]]
        assert 10**sweep.lines == pytest.approx(predicted.to_numpy())
