"""Lab files as they are really saved, turned into tidy tables.

Bytes become a grid of cells (`text`, `workbook`). Tables are found on it (`blocks`), made long (`pieces`),
chosen and stacked (`choosing`, `stacking`), and only then read as numbers, dates or labels (`typed`).
"""

from inoculum.tables.reading.options import Data
from inoculum.tables.reading.table import Source, as_table, read_table

__all__ = ["Data", "Source", "as_table", "read_table"]
