"""Lab files as they are really saved, turned into tidy tables.

`table` runs the steps and `parsing` those within one file:

1. Bytes become a grid of cells: `sources`, `text`, `workbook`, `xlsx`, `cells`.
2. Tables are found on it: `blocks`, `boundaries`, `header_rows`.
3. Each gets its names and rows (`pieces`, `headers`, `margins`) and is made long (`series`, `wide`).
4. The data are chosen among them and stacked: `choosing`, `stacking`.
5. Only then are cells read as numbers, dates or labels: `contents`, `typed`.
6. Keys, blanks, counts and logs are worked in: `plates`, `counts`, `joining`.
"""

from inoculum.tables.reading.options import Data
from inoculum.tables.reading.sources import Source
from inoculum.tables.reading.table import as_table, read_table

__all__ = ["Data", "Source", "as_table", "read_table"]
