"""Finding columns by the names that people type."""

from collections.abc import Iterable

import pandas as pd

from inoculum.common.errors import unknown


def plain(name: object) -> str:
    """A name or label without the case and spacing that people do not mean."""
    return " ".join(str(name).split()).casefold()


def match_name(names: Iterable[str], name: str) -> str | None:
    """The one of `names` that `name` means: itself if it is there, else regardless of case and space."""
    names = list(names)
    if name in names:
        return name
    return next((each for each in names if plain(each) == plain(name)), None)


def find_column(table: pd.DataFrame, name: str) -> str:
    found = match_name(table.columns, name)
    if found is None:
        raise unknown("column", name, table.columns)
    return found
