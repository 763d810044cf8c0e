"""Models saved earlier must go on loading, whole, and predicting the same."""

import gzip
import json
from pathlib import Path

import pandas as pd
import pytest

import inoculum
from inoculum.models.classifiers.table import CLASSIFIERS
from inoculum.models.process.family import FAMILIES as PROCESSES
from inoculum.models.table import FAMILIES

HERE = Path(__file__).parent
STORED = sorted(path.name.removesuffix(".json.gz") for path in HERE.glob("*.json.gz"))


def holds(loaded, stored):
    """Whether nothing was lost. Later versions may add fields."""
    if isinstance(stored, dict):
        return all(key in loaded and holds(loaded[key], value) for key, value in stored.items())
    if isinstance(stored, list):
        return len(loaded) == len(stored) and all(map(holds, loaded, stored))
    return loaded == stored


def test_every_family_has_a_stored_model():
    kinds = {"regression": FAMILIES, "classifier": CLASSIFIERS, "process": PROCESSES}
    assert {f"{kind}-{name}" for kind, names in kinds.items() for name in ("auto", *names)} <= set(STORED)


@pytest.mark.parametrize("name", STORED)
def test_a_stored_model_predicts_as_it_did(name, tmp_path):
    content = gzip.decompress((HERE / f"{name}.json.gz").read_bytes())
    (tmp_path / "model.json").write_bytes(content)
    model, expected = inoculum.load(tmp_path), pd.read_csv(HERE / f"{name}.csv")
    asked = expected.iloc[
        :, : next(place for place, column in enumerate(expected) if column.endswith("_pred"))
    ]
    added = expected.columns[asked.shape[1] :]
    pd.testing.assert_frame_equal(
        model.predict(asked)[added], expected[added], check_dtype=False, rtol=1e-6, atol=1e-9
    )
    assert holds(json.loads(model.json()), json.loads(content))
    assert model.page.verdicts
