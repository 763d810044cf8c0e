"""A lab's identification key, from a wide or long table of signs, percentages, bands or strains."""

import re
from typing import NamedTuple

import numpy as np
import pandas as pd

from inoculum.common.arrays import Floats
from inoculum.common.errors import InputError, listed
from inoculum.tables.assays import Assay, decode_profiles, distinct_cells, profile_column
from inoculum.tables.columns import find_column, labels, plain
from inoculum.tables.reactions import is_familiar, is_undone, reactions_of, result_of, tidied

_TAXON = (
    "taxon",
    "taxa",
    "species",
    "organism",
    "bacterial species",
    "bacterium",
    "bacteria",
    "genus",
    "name",
)
_TEST = re.compile(
    r"(?:biochemical )?(?:tests?|characters?|characteristics?|traits?|substrates?|assays?)(?: name)?"
)
_VALUE = re.compile(r".*(?:result|value|reaction|percent|positive|probability|share|band|rate|sign|%).*")
_LOW, _HIGH = (
    re.compile(rf"(?:.* )?(?:{words})(?: .*)?") for words in ("low|lower|min|from", "high|upper|max|to")
)
_NO_TEST = re.compile(
    r"(?:.* )?(?:id|no|n|number|code|fold|strains?|strip|isolates?|notes?|comments?|remarks?"
    r"|references?|source|family|order|genus|species|taxon|name|date|count)\.?|unnamed.*|"
)
# Bergey's symbols for 76 to 89% and 11 to 25%. A weak reaction is often read as none.
_SYMBOLS = {"(+)": 0.825, "[+]": 0.825, "(-)": 0.18, "[-]": 0.18, "v+": 0.825, "v-": 0.18, "w": 0.75}
_NUMBER = r"(\d+(?:[.,]\d+)?|\.\d+) ?%?"
_BAND = re.compile(rf"(?:([<>≤≥])=? ?)?{_NUMBER}(?: ?(?:-|to) ?{_NUMBER})?")
_MOST_REACTIONS = 12


class Tally(NamedTuple):
    """Taxa × the assays' columns: the sum of the positive shares given, and how many rows gave one."""

    taxa: list[str]
    assays: list[Assay]
    positive: Floats
    given: Floats
    notes: list[str]


def _ends(text: str) -> list[float] | None:
    found = _BAND.fullmatch(tidied(text))
    return [float(each.replace(",", ".")) for each in found.groups()[1:] if each] if found else None


def _share(text: str, whole: float) -> float | None:
    """The share of strains that a cell calls positive. `whole` is 1 or 100, as the key's bare numbers go."""
    word = tidied(text)
    if ends := _ends(word):
        whole = 100.0 if "%" in word else whole
        ends += [0.0] if word[0] in "<≤" else [whole] if word[0] in ">≥" else []
        return float(np.mean(ends)) / whole if max(ends) <= whole else None
    return _SYMBOLS.get(word, result_of(text))


def _taxon_column(table: pd.DataFrame, named: str | None) -> str:
    if named:
        return find_column(table, named)
    names = {tidied(name): str(name) for name in table.columns}
    return next((names[each] for each in _TAXON if each in names), str(table.columns[0]))


def _from_long(table: pd.DataFrame, taxon: str, test: str) -> pd.DataFrame:
    others = [name for name in table.columns if name not in (taxon, test)]
    low, high, value = (
        next((name for name in others if pattern.fullmatch(tidied(name))), None)
        for pattern in (_LOW, _HIGH, _VALUE)
    )
    if low and high:
        ends = labels(table, low), labels(table, high)
        cells = np.where((ends[0] == "") | (ends[1] == ""), ends[0] + ends[1], ends[0] + "-" + ends[1])
    elif value or len(others) == 1:
        cells = labels(table, value or others[0])
    else:
        raise InputError(
            "The key has a row for each taxon and test. Call the column with its values 'result', "
            f"not {listed(others)}."
        )
    long = pd.DataFrame({"taxon": labels(table, taxon), "test": labels(table, test), "cell": cells})
    long = long[long["test"] != ""]
    long["repeat"] = long.groupby(["taxon", "test"]).cumcount()
    wide = long.pivot(index=["taxon", "repeat"], columns="test", values="cell")
    wide = wide.loc[long["taxon"].unique(), long["test"].unique()]
    return pd.DataFrame(wide.droplevel("repeat").reset_index(names=taxon))


def _by_taxon(table: pd.DataFrame, named: str | None) -> tuple[pd.DataFrame, str]:
    """The key with taxa down its rows and tests across, and the column that names the taxa."""
    taxon = _taxon_column(table, named)
    test = next((str(name) for name in table.columns if _TEST.fullmatch(tidied(name))), None)
    if test and test != taxon and table[test].duplicated().any():
        return _from_long(table, taxon, test), taxon
    first = labels(table, taxon)
    familiar = np.mean([is_familiar(each) for each in first[:200]])
    enough = 0.4 if any(is_familiar(str(name)) for name in table.columns) else 0.1
    if not named and (test == taxon or familiar > enough):
        # As manuals print it: a row for each test, and a column for each taxon.
        turned = table.drop(columns=taxon).set_axis(list(first)).loc[first != ""].T
        if turned.columns.has_duplicates:
            raise InputError(
                f"The key lists {listed(turned.columns[turned.columns.duplicated()])} twice. Keep one."
            )
        return turned.reset_index(names="taxon"), "taxon"
    if profiles := profile_column(table):
        table = pd.concat([table.drop(columns=profiles), decode_profiles(table, profiles)], axis=1)
    return table, taxon


def _column(name: str, texts: list[str], whole: float) -> tuple[Assay, list[list[float | None]]] | None:
    """A column's test, and the shares for each of its distinct cells: None where one cannot be read."""
    shares, filled = [_share(text, whole) for text in texts], [text for text in texts if not is_undone(text)]
    if not filled:
        return None
    words = [text for text in filled if _share(text, whole) is None and not _ends(text)]
    if len(words) < len(filled) and (len(words) == 1 or len(words) < len(filled) / 2):
        return Assay(name=name), [[each] for each in shares]
    reactions = tuple(dict.fromkeys(each for text in words for each in reactions_of(text)))
    if not 0 < len(reactions) <= _MOST_REACTIONS or max(map(len, reactions)) > 24:
        return None
    assay = Assay(name=name, reactions=reactions)
    return assay, [list(assay.read(text)) for text in texts]


def tally_key(table: pd.DataFrame, taxon: str | None = None) -> Tally:
    """Read a key. Several rows for one taxon are its strains."""
    if table.empty:
        raise InputError("The key is empty. It needs a row for each taxon and a column for each test.")
    table, taxon = _by_taxon(table, taxon)
    table = table[labels(table, taxon) != ""]
    names = labels(table, taxon)
    row_taxon = pd.factorize(np.array([plain(each) for each in names], object))[0]
    taxa = [" ".join(each.split()) for each in names[np.unique(row_taxon, return_index=True)[1]]]
    others = [str(name) for name in table.columns if name != taxon]
    if {"+", "-"} & {tidied(name) for name in (*taxa, *others)}:
        raise InputError(
            f"The key has a result where a name should be, in '{taxon}' or among the headings. "
            "Head the column of taxa 'taxon', or name it with --taxon."
        )
    cells = {name: distinct_cells(table, name) for name in others if not _NO_TEST.fullmatch(tidied(name))}
    bare = [max(_ends(text) or [0]) for _, texts in cells.values() for text in texts if "%" not in text]
    whole = 100.0 if max(bare, default=0) > 1 else 1.0
    assays, parts = [], []
    for name, (codes, texts) in cells.items():
        if found := _column(name, texts, whole):
            if [None] in found[1]:
                code = found[1].index([None])
                raise InputError(
                    f"The key has '{texts[code]}' for {name} of {names[np.argmax(codes == code)]}. "
                    "Write +, -, ±, v, d, a percentage from 0 to 100, or a band such as 26-75."
                )
            assays.append(found[0])
            parts.append(np.array(found[1], np.float64)[codes])
    if len(taxa) < 2 or not assays:
        raise InputError(
            f"A key needs two taxa and a test, and this has {len(taxa)} and {len(assays)}, with "
            f"'{taxon}' taken as the taxon. Give it a row for each taxon and a column for each test, or "
            "name that column with --taxon."
        )
    shares = pd.DataFrame(np.hstack(parts)).groupby(row_taxon)
    unused = [name for name in others if name not in {assay.name for assay in assays}]
    notes = [f"The key has {len(taxa)} taxa and {len(assays)} tests."]
    notes += [f"Not taken as tests of the key: {listed(unused)}."] * bool(unused)
    return Tally(taxa, assays, shares.sum().to_numpy(), shares.count().to_numpy(np.float64), notes)
