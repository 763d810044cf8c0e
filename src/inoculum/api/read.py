"""Reading a lab file."""

from typing import Any

import pandas as pd

from inoculum.tables.reading import Source, read_table


def read(source: Source, **options: Any) -> pd.DataFrame:
    return read_table(source, **options)
