import pandas as pd

from inoculum.api.load import as_model
from inoculum.api.model import Model
from inoculum.common.files import PathLike
from inoculum.tables.reading import Data


def predict(model: Model | PathLike, data: Data) -> pd.DataFrame:
    """The table with `<target>_pred`, its 90% interval `_low` to `_high`, and `outside_range`.

    Where the table holds the target too, `attrs["scores"]` has the metrics.
    """
    return as_model(model).predict(data)
