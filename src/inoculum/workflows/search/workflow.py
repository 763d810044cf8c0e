"""Train every topology many times over, choose on the stopping rows, and judge on the held-out ones."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd

from inoculum.common.errors import InputError
from inoculum.common.work import Work
from inoculum.models.doubts import blend_with_doubts, course, remoteness
from inoculum.models.member import Member
from inoculum.models.mlp import MLP
from inoculum.models.regression import Regression, Training
from inoculum.scoring.splits import Split
from inoculum.tables.targets import Readings
from inoculum.validation.regression import HeldOut
from inoculum.workflows.outcome import Evidence, FitResult, Trial, conclude, set_trial, weigh_evidence
from inoculum.workflows.request import FitRequest
from inoculum.workflows.search.division import Division, divide
from inoculum.workflows.search.restarts import Parts, Restarts, load_kernels, train_all
from inoculum.workflows.search.space import Network, Space
from inoculum.workflows.search.standing import Standing, standing
from inoculum.workflows.study import Study, prepare


@dataclass(frozen=True)
class Portion:
    """The training, the stopping or the held-out rows."""

    rows: int
    groups: int
    runs: tuple[str, ...]


@dataclass(frozen=True)
class Search:
    """The search for one target."""

    standings: tuple[Standing, ...]  # in the order tried
    winner: Standing
    train: Portion
    stop: Portion
    held: Portion
    whole_groups: bool  # whether the stopping rows are whole groups
    seconds: float  # of training alone


@dataclass(frozen=True)
class SearchResult:
    fit: FitResult
    space: Space
    searches: tuple[Search, ...]

    @property
    def model(self) -> Regression:
        return self.fit.model

    @property
    def notes(self) -> tuple[str, ...]:
        return self.fit.notes

    @property
    def topologies(self) -> pd.DataFrame:
        return pd.DataFrame([asdict(each) for search in self.searches for each in search.standings])

    def summary(self) -> dict[str, Any]:
        """With several targets, rows and runs are those of the first."""
        first, topologies = self.searches[0], self.topologies
        return self.fit.summary() | {
            "networks": len(topologies) * self.space.restarts,
            "train_rows": first.train.rows,
            "stop_rows": first.stop.rows,
            "held_out_rows": first.held.rows,
            "stop_runs": list(first.stop.runs if first.whole_groups else ()),
            "held_out_runs": list(first.held.runs),
            "train_seconds": sum(each.seconds for each in self.searches),
            "winners": {each.winner.target: each.winner.name for each in self.searches},
            "topologies": topologies.to_dict("records"),
        }


def _held_out(trial: Trial, parts: Parts, members: Sequence[Member]) -> HeldOut:
    """What the winner, which comes first, and the other family's best predict for the held-out rows."""
    encoding, tested = parts.train.encoding, trial.splits[0].test
    asked = encoding.filled(np.vstack([trial.samples.raw, trial.curve_raw]))
    courses = np.stack([course(each.formula, encoding, asked) for each in members])
    seen = trial.samples.part(trial.splits[0].train[: len(trial.samples.y)])
    remote = remoteness(seen.encoding, seen.raw, asked)
    doubts = blend_with_doubts(courses[:1], np.ones((1, 1)), remote)[1]
    values = np.where(tested, trial.samples.target.bounded(courses[..., 0]), np.nan)
    families = {each.family: own for each, own in zip(members, values, strict=True) if len(members) > 1}
    return HeldOut(values[0], doubts, families, np.ones(1), {})


def _portions(study: Study, trial: Trial, division: Division) -> list[Portion]:
    rows = [trial.rows[mask[trial.number]] for mask in (division.train, division.stop, division.held)]
    return [
        Portion(len(own), len(np.unique(study.group[own])), tuple(dict.fromkeys(study.runs[own])))
        for own in rows
    ]


def _possible(space: Space, parts: Parts) -> tuple[list[Network], list[str]]:
    """The topologies that these rows allow, and a note on any others."""
    rows, name = len(parts.train.y), parts.train.target.name
    networks = [each for each in space.networks() if isinstance(each, MLP) or each.hidden <= rows]
    limit = f"'{name}' has {rows} distinct training rows, and an RBF network needs one for each unit"
    if not networks:
        raise InputError(f"{limit}. Give smaller sizes with --rbf.")
    return networks, [f"{limit}, so larger ones are left out."] if max(space.rbf, default=0) > rows else []


def _search(study: Study, readings: Readings, space: Space, work: Work) -> tuple[Search, Evidence, list[str]]:
    samples = study.samples(readings)[0]
    division = divide(study, samples, space.early_stop)
    trial, train = set_trial(study, readings, [Split(~division.held, division.held)]), division.train
    if np.ptp(samples.y[train]) == 0:
        raise InputError(
            f"'{readings.target.name}' is constant in the training rows. Try another --seed or --hold-out."
        )
    # Gaps in a series are filled from the training rows, in the other parts too.
    filled = replace(samples, raw=samples.part(train).encoding.filled(samples.raw))
    stop = filled.part(division.stop) if space.early_stop else None
    parts = Parts(samples.part(train), stop, filled.part(division.held))
    networks, notes = _possible(space, parts)
    load_kernels(networks, parts, work)

    standings, started = [], perf_counter()
    leaders: dict[str, tuple[Standing, Network, Restarts]] = {}
    trained = train_all(networks, parts, space.restarts, study.request.seed, work)
    for network, restarts in zip(networks, trained, strict=True):
        standings.append(own := standing(network, restarts, parts, space.kept))
        sound = own.diverged < space.restarts
        if sound and (own.family not in leaders or own.rank < leaders[own.family][0].rank):
            leaders[own.family] = own, network, restarts
    seconds = perf_counter() - started
    if not leaders:
        raise InputError("Every network diverged. Check the table for extreme values, or use `inoculum fit`.")

    ranked = sorted(leaders.values(), key=lambda each: each[0].rank)
    members = [restarts.member(network, parts) for _, network, restarts in ranked]
    evidence = weigh_evidence(study, trial, _held_out(trial, parts, members), members[:1], work)
    # The model never saw the held-out rows, so its intervals must count them as far from what it knows.
    seen = evidence.response.model_copy(update={"training": Training.of(samples.part(~division.held))})
    trained_on, stopped_on, held = _portions(study, trial, division)
    found = Search(
        tuple(standings), ranked[0][0], trained_on, stopped_on, held, division.whole_groups, seconds
    )
    return found, replace(evidence, response=seen), notes


def search_topologies(table: pd.DataFrame, request: FitRequest, space: Space, work: Work) -> SearchResult:
    study = prepare(table, request)
    searches, evidence, notes = zip(
        *(_search(study, each, space, work) for each in study.readings), strict=True
    )
    # outside_range goes by the rows that the model saw.
    encoding = study.encoding.fitted_to(np.vstack([each.response.training.raw for each in evidence]))
    study = replace(study, encoding=encoding, notes=sum(map(tuple, notes), study.notes))
    return SearchResult(conclude(study, searches[0].winner.family, evidence), space, searches)
