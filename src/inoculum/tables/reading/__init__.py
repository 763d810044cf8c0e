"""Lab files as they are really saved, turned into tidy tables."""

from inoculum.tables.reading.table import Data, Source, as_table, read_table

__all__ = ["Data", "Source", "as_table", "read_table"]
