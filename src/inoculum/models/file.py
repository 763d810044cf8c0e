"""The model file: versioned JSON, checked on opening. It holds numbers and names, never code."""

import hashlib
from abc import abstractmethod
from importlib import import_module
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import ValidationError
from pydantic_core import from_json

from inoculum.common.errors import InputError
from inoculum.common.files import PathLike
from inoculum.common.records import Record
from inoculum.common.version import __version__

FORMAT = 1
LARGEST_FILE = 200_000_000

KINDS = {
    "regression": "inoculum.models.regression:Regression",
    "classifier": "inoculum.models.classifier:Classifier",
    "process": "inoculum.models.process.record:Process",
}


class StoredModel(Record):
    """What every kind of model has."""

    format: int = FORMAT
    program: str = f"inoculum {__version__}"
    kind: str
    seed: int
    data_hash: str

    @abstractmethod
    def predict(self, table: pd.DataFrame) -> pd.DataFrame:
        """The table's columns and the predictions. `attrs["notes"]` holds only what predicting has to say."""

    @abstractmethod
    def scores(self, predicted: pd.DataFrame) -> dict[str, dict[str, Any]]:
        """Metrics of `predict`'s result, for each target that the table holds too."""

    @abstractmethod
    def validation(self) -> dict[str, dict[str, Any]]:
        """The held-out metrics, by target."""


def data_hash(table: pd.DataFrame) -> str:
    rows = pd.util.hash_pandas_object(table, index=False).to_numpy()
    return hashlib.sha256(repr(list(table.columns)).encode() + rows.astype("<u8").tobytes()).hexdigest()


def parse_model(content: bytes, name: str) -> StoredModel:
    try:
        fields = from_json(content)
    except ValueError as error:
        raise _damaged(name, f"it is not complete JSON ({error})") from error
    if not isinstance(fields, dict) or not isinstance(fields.get("format"), int):
        raise _damaged(name, "it has no format number")
    if fields["format"] > FORMAT:
        raise InputError(
            f"'{name}' is in model format {fields['format']}, from a newer Inoculum. "
            f"This one ({__version__}) reads up to format {FORMAT}: upgrade it."
        )
    if str(fields.get("kind")) not in KINDS:
        raise _damaged(name, "its kind of model is unknown")
    module, _, record = KINDS[fields["kind"]].partition(":")
    try:
        model: StoredModel = getattr(import_module(module), record).model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        raise _damaged(name, f"{'.'.join(map(str, first['loc'])) or 'model'}: {first['msg']}") from error
    return model


def read_model(path: Path) -> StoredModel:
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_FILE + 1) if path.stat().st_size <= LARGEST_FILE else None
    except OSError as error:
        raise InputError(f"Could not open the model '{path}': {error.strerror}.") from error
    if content is None:
        raise _damaged(str(path), f"it is larger than {LARGEST_FILE // 10**6} MB")
    return parse_model(content, str(path))


def model_path(path: PathLike) -> Path:
    """The model file, given it or the folder that `fit` wrote."""
    return Path(path) / "model.json" if Path(path).is_dir() else Path(path)


def _damaged(name: str, reason: str) -> InputError:
    return InputError(f"'{name}' is damaged or is no Inoculum model: {reason}. Use a model.json from `fit`.")
