"""The base of everything that is stored in a model file."""

from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator

from inoculum.common.arrays import Floats


def _as_array(values: Any) -> Floats:
    try:
        array = np.asarray(values, np.float64)
    except (TypeError, OverflowError) as error:
        raise ValueError("must be an array of numbers") from error
    if not np.isfinite(array).all():
        raise ValueError("must hold finite numbers only")
    return array


Numbers = Annotated[Floats, PlainValidator(_as_array), PlainSerializer(np.ndarray.tolist)]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)
