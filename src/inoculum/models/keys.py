"""Identification keys: the share of each taxon that is positive in each test, and what follows from that."""

from typing import Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from inoculum.common.arrays import Flags, Floats
from inoculum.common.records import Numbers, Record
from inoculum.tables.assays import Assay, assay_columns
from inoculum.tables.keys import Tally, tally_key

RAREST = 0.01  # no result is impossible: strains vary, and tubes are misread
_MISREAD = 0.03  # what a strain of the taxon is allowed, when judging whether an isolate fits it

# Reactions from Cappuccino and Sherman, Microbiology: A Laboratory Manual, 10th edition (2014).
_TEACHING_TESTS = ("species", "litmus milk", "H2S", "MR", "urease", "citrate", "Gram stain", "shape")
_TEACHING = (
    ("Escherichia coli", "acid, curd±, gas±, reduction±", *"-+---", "rod"),
    ("Enterobacter aerogenes", "acid", *"---+-", "rod"),
    ("Klebsiella pneumoniae", "acid, gas, curd±", *"-±++-", "rod"),
    ("Shigella dysenteriae", "alkaline", *"-+---", "rod"),
    ("Salmonella typhimurium", "alkaline", *"++-+-", "rod"),
    ("Proteus vulgaris", "alkaline", *"+++±-", "rod"),
    ("Pseudomonas aeruginosa", "rapid peptonization", *"---+-", "rod"),
    ("Alcaligenes faecalis", "alkaline", *"---±-", "rod"),
    ("Staphylococcus aureus", "acid, reduction±", *"-+--+", "coccus"),
    ("Lactococcus lactis", "acid, rapid reduction with curd", *"-+--+", "coccus"),
    ("Micrococcus luteus", "alkaline", *"--+-+", "coccus"),
    ("Corynebacterium xerosis", "alkaline", *"----+", "rod"),
    ("Bacillus cereus", "peptonization", *"----+", "rod"),
)
BUILT_IN = {"teaching": (_TEACHING, _TEACHING_TESTS)}


def built_in_table(name: str) -> pd.DataFrame:
    rows, columns = BUILT_IN[name]
    return pd.DataFrame(list(rows), columns=list(columns))


def shrunk_rates(positive: Floats, count: Floats, strength: float = 1.0) -> Floats:
    """Shares positive, as if each taxon also had `strength` strains of the average kind."""
    overall = (positive.sum(axis=0) + 0.5) / (count.sum(axis=0) + 1.0)
    return np.asarray(np.clip((positive + strength * overall) / (count + strength), RAREST, 1 - RAREST))


def _entropy(share: Floats) -> Floats:
    return np.asarray(-share * np.log2(share) - (1 - share) * np.log2(1 - share))


class Key(Record):
    """`results` are always rows × columns, with 1, 0, and anything else for a test that is skipped."""

    taxa: tuple[str, ...] = Field(min_length=2)
    assays: tuple[Assay, ...]
    rates: Numbers  # taxa × columns

    @model_validator(mode="after")
    def _rates_are_shares(self) -> Self:
        shape = len(self.taxa), len(assay_columns(self.assays))
        if self.rates.shape != shape or not ((self.rates > 0) & (self.rates < 1)).all():
            raise ValueError("its rates do not fit its taxa and tests")
        return self

    @classmethod
    def of(cls, tally: Tally) -> Self:
        """A key as it is written, or as learnt where it has several strains of a taxon."""
        if tally.given.max() > 1:
            rates = shrunk_rates(tally.positive, tally.given)
        else:
            rates = np.clip(np.where(tally.given > 0, tally.positive, 0.5), RAREST, 1 - RAREST)
        return cls(taxa=tuple(tally.taxa), assays=tuple(tally.assays), rates=rates)

    @classmethod
    def built_in(cls, name: str) -> Self:
        return cls.of(tally_key(built_in_table(name)))

    @property
    def starts(self) -> list[int]:
        """Each test's first column."""
        return np.cumsum([0, *(len(each.columns) for each in self.assays)])[:-1].tolist()  # type: ignore[no-any-return]

    def any_in_test(self, columns: Flags) -> Flags:
        return np.asarray(np.logical_or.reduceat(columns, self.starts, axis=1))

    def probabilities(self, results: Floats) -> Floats:
        """Willcox probabilities: each taxon's likelihood, as a share of all of them."""
        scores = (results == 1) @ np.log(self.rates.T) + (results == 0) @ np.log1p(-self.rates.T)
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))

    def surprise(self, results: Floats) -> Floats:
        """Minus the log of the modal likelihood fraction: 0 where every result is the taxon's commonest."""
        odds = np.log(self.rates / (1 - self.rates)).T
        return np.asarray((results == 1) @ np.maximum(-odds, 0) + (results == 0) @ np.maximum(odds, 0))

    def oddness(self, results: Floats, surprise: Floats) -> Floats:
        """The standard deviations by which an isolate's surprise passes that of each taxon's own strains.

        With few tests one contrary result is too many, so it is infinite unless it beats tossed coins.
        """
        done, cost = (results == 1) | (results == 0), np.abs(np.log(self.rates / (1 - self.rates))).T
        rarer = np.maximum(np.minimum(self.rates, 1 - self.rates), _MISREAD).T
        usual, spread = done @ (rarer * cost), np.sqrt(done @ (rarer * (1 - rarer) * cost**2) + 1.0)
        coins = np.maximum(self.any_in_test(done).sum(axis=1, keepdims=True) * np.log(2), np.log(20))
        return np.where(surprise <= coins, (surprise - usual) / spread, np.inf)

    def gains(self, probabilities: Floats) -> Floats:
        """The bits that each test is expected to tell. One with reactions counts as its most telling."""
        bits = _entropy(probabilities @ self.rates) - probabilities @ _entropy(self.rates)
        return np.asarray(np.maximum.reduceat(bits, self.starts, axis=1))
