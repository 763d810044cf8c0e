"""A saved classifier: test results, numbers and categories to a probability for each class."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pydantic import Field, model_validator

from inoculum.common.arrays import Flags, Floats
from inoculum.common.errors import InputError, listed
from inoculum.common.records import Numbers, Record
from inoculum.models.classifiers.cases import is_kit
from inoculum.models.classifiers.odds import is_known, softmax
from inoculum.models.file import StoredModel
from inoculum.models.formula import OUTPUT, Formula
from inoculum.models.keys import Key
from inoculum.models.member import Member
from inoculum.models.rewriting import simplified
from inoculum.models.samples import distinct_rows
from inoculum.models.tracing import trace
from inoculum.scoring.classes import ClassMetrics, score_classes
from inoculum.tables.assays import Assay, assay_columns, find_results, read_results
from inoculum.tables.columns import labels, match_name, plain
from inoculum.tables.encoding import Encoding

SPARSE = 0.5  # the share of tests undone that the second row of a blend's weights is for


class Validation(Record):
    unit: str  # what was held out whole: "strain", "run", "condition", "row", or "nothing"
    groups: int
    optimistic: bool
    metrics: ClassMetrics
    majority_accuracy: float  # of always answering with the commonest class
    beats_majority: bool
    # For test kits:
    accuracy_half_hidden: float | None = None
    identified_share: float | None = None
    identified_right: float | None = None


def sparseness(raw: Any, tests: int, usual_gaps: float) -> Any:
    """From 0 for rows as complete as the training rows, to 1 where SPARSE of those tests are undone too."""
    done = np.sum(is_known(raw[:, :tests]), axis=1, keepdims=True) / (tests * (1 - usual_gaps))
    return np.clip((1.0 - done) / SPARSE, 0.0, 1.0)


def raw_matrix(
    encoding: Encoding, assays: Sequence[Assay], table: pd.DataFrame, columns: Mapping[str, str]
) -> Floats:
    """The tests, found in `columns`, and then the other inputs. A kit may lack any of them."""
    results = read_results(assays, table, columns)
    if not (others := encoding.inputs[results.shape[1] :]):
        return results
    if is_kit(encoding, results.shape[1]):
        table = table.assign(
            **{each.name: np.nan for each in others if not match_name(table.columns, each.name)}
        )
    return np.hstack([results, Encoding(inputs=others).raw(table)])


def answerable(encoding: Encoding, tests: int, raw: Floats) -> Flags:
    """The rows that have any input, in a kit; elsewhere those that have every number and category."""
    gaps = np.isnan(raw)
    return np.asarray(~gaps.all(axis=1) & (is_kit(encoding, tests) | ~gaps[:, tests:].any(axis=1)))


class Classifier(StoredModel):
    """`encoding` starts with the key's columns: 1 positive, 0 negative, 0.5 doubtful, NaN not done."""

    kind: Literal["classifier"] = "classifier"
    model: str  # as given to --model
    target: str
    encoding: Encoding
    key: Key  # the classes, the tests, and the shares positive that were learnt
    members: tuple[Member, ...] = Field(min_length=1)
    log_prior: Numbers
    # Weights on the members' scores and then the prior's: a row for complete strips, and one for sparse.
    blend: Numbers
    usual_gaps: float = Field(ge=0, lt=1)
    held_out: Validation

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        shapes = {(f.width, f.widths()[f.outputs[OUTPUT]]) for f in (each.formula for each in self.members)}
        sizes = self.blend.shape, self.log_prior.shape
        if shapes != {(self.encoding.width, len(self.classes))} or self.tests > len(self.encoding.inputs):
            raise ValueError("its members do not fit its inputs and classes")
        if sizes != ((2, len(self.members) + 1), (len(self.classes),)):
            raise ValueError("its parts differ in size")
        return self

    @property
    def classes(self) -> tuple[str, ...]:
        return self.key.taxa

    @property
    def tests(self) -> int:
        return len(assay_columns(self.key.assays))

    @property
    def kit(self) -> bool:
        return is_kit(self.encoding, self.tests)

    @cached_property
    def _formula(self) -> Formula:
        def probabilities(raw: Any) -> Any:
            full, sparse = self.blend
            along = sparseness(raw, self.tests, self.usual_gaps) if self.kit else 0.0
            parts = [*(each.formula(raw) for each in self.members), self.log_prior]
            terms = [part * (along * (b - a) + a) for part, a, b in zip(parts, full, sparse, strict=True)]
            return softmax(sum(terms[1:], terms[0]), len(self.classes))

        # The members fill the gaps in the same way, which is then done once.
        return simplified(trace(probabilities, self.encoding.width))

    def formula(self) -> Formula:
        """From the raw matrix to a probability for each class."""
        return self._formula

    def outside(self, raw: Floats) -> Flags:
        others = self.encoding.inputs[self.tests :]
        return Encoding(inputs=others).outside(raw[:, self.tests :]) if others else np.zeros(len(raw), bool)

    def locate(self, table: pd.DataFrame) -> tuple[Floats, list[str]]:
        """A table's raw matrix, and what there is to say about its columns."""
        others = [each.name for each in self.encoding.inputs[self.tests :]]
        table, columns, notes = find_results(self.key.assays, table, [*others, self.target])
        present = [
            each for each in self.encoding.inputs[self.tests :] if match_name(table.columns, each.name)
        ]
        notes += Encoding(inputs=tuple(present)).new_levels(table) if present else []
        return raw_matrix(self.encoding, self.key.assays, table, columns), notes

    def predict(self, table: pd.DataFrame) -> pd.DataFrame:
        raw, notes = self.locate(table)
        if not (whole := answerable(self.encoding, self.tests, raw)).any():
            names = listed(each.name for each in self.encoding.inputs)
            raise InputError(f"No row has the inputs that the model needs. They are {names}.")
        first, number = distinct_rows(raw)
        shares = np.where(whole[:, None], self.formula()(raw[first])[number], np.nan)
        best = np.where(whole, np.array(self.classes, object)[shares.argmax(axis=1)], None)
        added = pd.DataFrame(shares, table.index, [f"{self.target}_p_{name}" for name in self.classes])
        added.insert(0, f"{self.target}_pred", best)
        added["outside_range"] = self.outside(raw)
        predicted = pd.concat([table.drop(columns=added.columns, errors="ignore"), added], axis=1)
        gaps = [] if whole.all() else [f"{(~whole).sum()} row(s) lack an input, and have no prediction."]
        predicted.attrs = table.attrs | {"notes": notes + gaps}
        return predicted

    def scores(self, predicted: pd.DataFrame) -> dict[str, dict[str, Any]]:
        if match_name(predicted.columns, self.target) is None:
            return {}
        shares = predicted[[f"{self.target}_p_{name}" for name in self.classes]].to_numpy()
        names = labels(predicted, self.target)
        if not (known := (names != "") & ~np.isnan(shares[:, 0])).any():
            return {}
        codes, seen = pd.factorize(names[known])
        places = {plain(name): place for place, name in enumerate(self.classes)}
        label = np.array([places.setdefault(plain(name), len(places)) for name in seen])[codes]
        return {self.target: asdict(score_classes(label, shares[known]))}

    def validation(self) -> dict[str, dict[str, Any]]:
        return {self.target: asdict(self.held_out.metrics) | self.held_out.model_dump(exclude={"metrics"})}
