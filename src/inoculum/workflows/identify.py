"""Which taxon an isolate is, how sure that is, and which test to do next."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from inoculum.common.arrays import Array, Flags, Floats, Integers
from inoculum.common.errors import InputError, listed, unknown
from inoculum.common.work import Work
from inoculum.models.classifier import Classifier
from inoculum.models.keys import Key
from inoculum.models.rewriting import in_single_precision
from inoculum.models.samples import distinct_rows
from inoculum.models.verdicts import AMBIGUOUS, VERDICTS, Judgement, judge
from inoculum.tables.assays import assay_columns, decode_profiles, find_results, read_results
from inoculum.tables.columns import match_name
from inoculum.tables.reactions import pair_names

NOT_CLINICAL = "This is an aid for teaching and research, not a clinical diagnostic."
NO_RESULTS = "no results"

_CONTRARY = 0.25  # a result speaks against a taxon when no more of its strains than this give it
_MOST_LISTED = 8
_ROWS_AT_ONCE = 4096
_MOST_IN_DOUBLE = 20_000  # distinct profiles
_MOST_SCORES = 50_000_000


@dataclass(frozen=True)
class Identification:
    """`results` and `judgement` hold each distinct profile once, and `profile` says which each row has."""

    key: Key
    calibrated: bool  # whether the probabilities are a fitted model's
    table: pd.DataFrame
    results: Floats
    judgement: Judgement
    profile: Integers
    notes: tuple[str, ...]

    def ranking(self, row: int = 0, most: int = _MOST_LISTED) -> pd.DataFrame:
        """One isolate's likeliest taxa."""
        own = self.profile[row]
        results, probabilities = self.results[[own]], self.judgement.probabilities[own]
        taxa = np.argsort(-probabilities, kind="stable")[:most]
        ranked = {
            "taxon": np.array(self.key.taxa, object)[taxa],
            "probability": probabilities[taxa],
            "typicality": np.exp(-self.key.surprise(results)[0, taxa]),
            "against": _against(self.key, results, taxa),
        }
        return pd.DataFrame(ranked)

    def summary(self) -> dict[str, Any]:
        counts = self.table["verdict"].value_counts()
        found: dict[str, Any] = {
            "rows": len(self.table),
            "verdicts": {each: int(counts.get(each, 0)) for each in VERDICTS},
        }
        if len(self.table) == 1:
            found |= {str(name): each for name, each in self.table.loc[:, "identification":].iloc[0].items()}
            found["ranking"] = self.ranking().to_dict("records")
        return found | {"notes": list(self.notes)}


def _key_of(source: Key | Classifier) -> Key:
    return source if isinstance(source, Key) else source.key


def _spelt(flags: Flags, names: list[str]) -> Array:
    """For each row, the names of its flagged columns."""
    first, number = distinct_rows(np.packbits(flags, axis=1))
    spelt: list[list[str]] = [[] for _ in first]
    for row, column in zip(*(each.tolist() for each in np.nonzero(flags[first])), strict=True):
        spelt[row].append(names[column])
    return np.array(["; ".join(each) for each in spelt], object)[number]


def _against(key: Key, results: Floats, taxa: Integers) -> Array:
    rates = key.rates[taxa]
    contrary = (results == 1) & (rates <= _CONTRARY) | (results == 0) & (rates >= 1 - _CONTRARY)
    return _spelt(key.any_in_test(contrary), [each.name for each in key.assays])


def _candidates(key: Key, judgement: Judgement, order: Integers) -> Array:
    """For an ambiguous verdict, the taxa still in question, likeliest first."""
    rows = np.flatnonzero(judgement.verdict == AMBIGUOUS)
    flags = np.take_along_axis(judgement.candidates[rows], order[rows], axis=1)
    counts, names = flags.sum(axis=1).tolist(), np.array(key.taxa, object)[order[rows][flags]].tolist()
    spelt = np.full(len(order), "", object)
    spelt[rows] = [
        "; ".join(names[end - count : end][:_MOST_LISTED])
        + f"; and {count - _MOST_LISTED} more" * (count > _MOST_LISTED)
        for count, end in zip(counts, np.cumsum(counts).tolist(), strict=True)
    ]
    return spelt


def _answers(key: Key, results: Floats, judgement: Judgement) -> dict[str, Array]:
    order, taxa = np.argsort(-judgement.probabilities, axis=1, kind="stable"), np.array(key.taxa, object)
    shares = np.take_along_axis(judgement.probabilities, order[:, :3], axis=1).round(6)
    answers = {
        "identification": taxa[judgement.best],
        "probability": shares[:, 0],
        "typicality": np.array([float(f"{each:.6g}") for each in judgement.typicality.tolist()]),
        "verdict": judgement.verdict,
        "next_test": np.array([*(each.name for each in key.assays), ""], object)[judgement.next_test],
        "against": _against(key, results, judgement.best),
        "candidates": _candidates(key, judgement, order),
    }
    for place, name in enumerate(("second", "third")[: len(taxa) - 1], 1):
        answers |= {name: taxa[order[:, place]], f"{name}_probability": shares[:, place]}
    return answers


def one_isolate(
    source: Key | Classifier, results: Mapping[str, Any], profile: str | None = None
) -> pd.DataFrame:
    """Results by test name as a table of one row. Unlike a sheet's columns, every name must be known."""
    key = _key_of(source)
    others = [] if isinstance(source, Key) else [each.name for each in source.encoding.inputs[source.tests :]]
    names, row = [*(each.name for each in key.assays), *others], {}
    for given, result in results.items():
        if not (name := pair_names([given], names).get(given) or match_name(others, given)):
            raise unknown("test", given, names)
        if name in row:
            raise InputError(
                f"There are two results for '{name}'. Give one, or join several reactions with commas."
            )
        row[name] = [", ".join(result) if isinstance(result, list | tuple) else result]
    table = pd.DataFrame(({} if profile is None else {"profile": [profile]}) | row, [0])
    if profile is not None:
        # A sheet may have any text under that heading, but here it is a slip.
        decode_profiles(table, "profile")
    return table


def _judged(
    key: Key, formula: Callable[[Floats], Floats] | None, raw: Floats
) -> tuple[Judgement, dict[str, Array]]:
    results = raw[:, : len(assay_columns(key.assays))]
    judgement = judge(key, results, formula(raw) if formula else None)
    return judgement, _answers(key, results, judgement)


def _formula(model: Classifier, rows: int) -> Callable[[Floats], Floats]:
    quick = rows > _MOST_IN_DOUBLE and model.tests == model.encoding.width
    return in_single_precision(model.formula()) if quick else model.formula()


def _in_pieces(source: Key | Classifier, raw: Floats, work: Work) -> tuple[Judgement, dict[str, Array]]:
    judged = partial(
        _judged, _key_of(source), None if isinstance(source, Key) else _formula(source, len(raw))
    )
    if len(raw) <= _ROWS_AT_ONCE:
        return judged(raw)
    pieces = [partial(judged, raw[at : at + _ROWS_AT_ONCE]) for at in range(0, len(raw), _ROWS_AT_ONCE)]
    judgements, answers = zip(*work.run("Identifying", pieces), strict=True)
    fields = zip(*(vars(each).values() for each in judgements), strict=True)
    return Judgement(*map(np.concatenate, fields)), {
        name: np.concatenate([each[name] for each in answers]) for name in answers[0]
    }


def identify_isolates(
    source: Key | Classifier, table: pd.DataFrame, work: Work | None = None
) -> Identification:
    """By a key's Willcox probabilities, or by a fitted classifier with the key that it learnt."""
    key = _key_of(source)
    if not key.assays:
        raise InputError("This model has no test results among its inputs. Use `inoculum predict` with it.")
    if len(table) * len(key.taxa) > _MOST_SCORES:
        raise InputError(f"Isolates × taxa may be up to {_MOST_SCORES:,}. Split the sheet into parts.")
    if isinstance(source, Key):
        decoded, columns, notes = find_results(key.assays, table)
        raw = read_results(key.assays, decoded, columns)
    else:
        raw, notes = source.locate(table)
    first, profile = distinct_rows(raw) if len(raw) else (np.zeros(0, np.int64),) * 2
    results = raw[first, : len(assay_columns(key.assays))]
    empty = ~((results == 0) | (results == 1)).any(axis=1)[profile]
    if empty.all():
        raise InputError(
            "There are no results to go by. Give some, as --result 'NAME=+', or as a sheet with a column for "
            f"each test. The key's tests are {listed((each.name for each in key.assays), 25)}."
        )
    judgement, columns_by_profile = _in_pieces(source, raw[first], work or Work())
    answers = pd.DataFrame({name: each[profile] for name, each in columns_by_profile.items()}, table.index)
    if empty.any():
        answers = answers.mask(pd.Series(empty, table.index), axis=0).fillna({"verdict": NO_RESULTS})
        notes.append(
            f"{empty.sum()} row(s) have no results, and no identification. The first is data row "
            f"{empty.argmax() + 1}."
        )
    answered = pd.concat([table.rename(columns={name: f"{name}_given" for name in answers}), answers], axis=1)
    answered.attrs = table.attrs
    return Identification(
        key, not isinstance(source, Key), answered, results, judgement, profile, (*notes, NOT_CLINICAL)
    )
