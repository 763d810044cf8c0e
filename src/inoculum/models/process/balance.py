"""Mass balances with growth by Monod, Haldane or Contois, in batch, fed-batch or continuous culture."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, Self

import numpy as np

from inoculum.common.arrays import Flags, Floats
from inoculum.engine import balances
from inoculum.engine.lanes import SUM
from inoculum.engine.marquardt import Marquardt, covariance
from inoculum.models.family import FitError
from inoculum.models.member import Parameter
from inoculum.models.process.family import Dynamics, ProcessFamily
from inoculum.models.process.runs import Runs
from inoculum.models.process.terms import Term, constant_count, state_order, terms_of
from inoculum.models.process.vessel import Vessel

_NUDGE = 1e-5
_MOST_STATES = 10
_MOST_STARTS = 200  # with more, their noise averages out, and they are taken as measured
_CLEAR = 2.5  # standard errors from zero, for an optional term to stay


def _integrate(vessel: Vessel, runs: Runs, values: Floats, start: Floats, tolerance: float) -> Floats:
    """Scaled courses, with biomass and substrate first, for each column of `values`."""
    count = constant_count(vessel)
    exponent = runs.inputs @ values[count + 1 :: 2] + runs.inputs**2 @ values[count + 2 :: 2]
    flows, time = vessel.scaled_flows(runs.flows), runs.time / vessel.duration
    return balances.integrate(
        values[:count], values[count] * np.exp(exponent), start, time, runs.length, flows, tolerance
    )


class _Fit:
    """Least squares on relative errors. The first samples are noisy too, so the starts are fitted as well."""

    def __init__(self, vessel: Vessel, runs: Runs, terms: Sequence[Term]) -> None:
        self.vessel, self.runs, self.terms = vessel, runs, terms
        order = state_order(vessel)
        self.start = (runs.start / vessel.top)[:, order]
        self.where = np.nonzero(~np.isnan(runs.states[..., order]))
        self.measured, self.side = (
            (runs.states / vessel.top)[..., order][self.where],
            runs.side[..., order][self.where],
        )
        floor = 0.1 * (runs.peak / vessel.top)[:, order] + 1e-3
        self.floor = floor[self.where[0], self.where[2]]
        self.logged = np.array([each.start is not None for each in terms])
        self.origin = np.log([each.start or 1.0 for each in terms])
        bounds = np.array([(each.low, each.high) for each in terms]).T
        self.low, self.high = np.where(self.logged, np.log(np.where(self.logged, bounds, 1.0)), bounds)
        self.pull = 0.3  # keeps a term that the data do not settle near its start
        self.shifts = self.start.size if self.start.size <= _MOST_STARTS else 0

    def values(self, points: Floats) -> Floats:
        """The scaled constants, for each column of terms."""
        count = constant_count(self.vessel)
        values = np.zeros((count + 1 + 2 * len(self.vessel.conditions), points.shape[1]))
        values[[each.place for each in self.terms]] = np.where(
            self.logged[:, None], np.exp(np.minimum(points, 50)), points
        )
        unfitted = {balances.FED: 1.0, balances.RETAINED: 1.0, balances.VESSEL: 1e-30}
        for place, value in unfitted.items():
            values[place] = np.where(values[place] > 0, values[place], value)
        if self.vessel.oxygen is not None:
            own = balances.SHARED + (state_order(self.vessel).index(self.vessel.oxygen) - 2) * balances.EACH
            values[own + balances.LIMITING] += balances.TRACE
            values[[each.place for each in self.terms if each.over_kla]] *= values[own + balances.TRANSFER]
        return values

    def misses(self, values: Floats, start: Floats) -> Floats:
        """Measurements × variants. As logarithms, so that a far miss does not drown all the others."""
        course = _integrate(self.vessel, self.runs, values, start, 1e-3)[self.where]
        misses = np.log((course + self.floor[:, None]) / (self.measured + self.floor)[:, None])
        return np.where(misses[:, :1] * self.side[:, None] > 0, 0.0, misses)

    def first_point(self) -> Floats:
        """The best of a coarse grid of growth rates and yields."""
        need = next(place for place, each in enumerate(self.terms) if each.place == balances.NEED)
        points = np.tile(self.origin[:, None], 3 * SUM)
        points[0] += np.repeat([0.0, -0.5, 0.5], SUM)
        points[need] += np.tile(np.log([1, 0.2, 0.5, 1.8, 3.2, 6, 12, 30]), 3)
        grids = np.split(self.values(points), 3, axis=1)
        losses = np.hstack([np.sum(self.misses(each, self.start[..., None]) ** 2, axis=0) for each in grids])
        return np.asarray(np.r_[points[:, np.nan_to_num(losses, nan=np.inf).argmin()], np.zeros(self.shifts)])

    def equations(self, point: Floats, free: Flags) -> tuple[Floats, Floats, Floats]:
        """r'r, J'r and J'J. One variant moves a state's start in every run, since runs are independent."""
        count, (runs, states) = len(self.terms), self.start.shape
        start = self.start * np.exp(point[count:].reshape(runs, states)) if self.shifts else self.start
        moved = np.r_[np.flatnonzero(free), count + np.arange(states if self.shifts else 0)]
        slopes = np.zeros((len(self.measured), count + states))
        for some in np.array_split(moved, -(-len(moved) // (SUM - 1))):
            nudges = np.zeros((count + states, 1 + len(some)))
            nudges[some, 1 + np.arange(len(some))] = _NUDGE
            values = self.values(point[:count, None] + nudges[:count])
            found = self.misses(values, start[..., None] * (1 + nudges[count:]))
            misses, slopes[:, some] = found[:, 0], (found[:, 1:] - found[:, :1]) / _NUDGE
        jacobian = np.zeros((len(misses), count + self.shifts))
        jacobian[:, :count] = slopes[:, :count]
        if self.shifts:
            own = count + self.where[0][:, None] * states + np.arange(states)
            np.put_along_axis(jacobian, own, slopes[:, count:], axis=1)
        pull = np.r_[np.where(self.logged, self.pull, self.pull / 10), np.ones(self.shifts)] ** 2
        offset = point - np.r_[self.origin, np.zeros(self.shifts)]
        loss = np.array([misses @ misses + pull @ offset**2])
        return loss, (misses @ jacobian + pull * offset)[None], (jacobian.T @ jacobian + np.diag(pull))[None]

    def solve(self, point: Floats, free: Flags) -> Marquardt:
        wide = np.ones(self.shifts)
        low, high = np.r_[np.where(free, self.low, 0.0), -wide], np.r_[np.where(free, self.high, 0.0), wide]
        reach = np.r_[np.where(self.logged, 1.0, np.inf), wide]
        search = Marquardt(point[None], low, high, iterations=40, tolerance=2e-4, reach=reach)
        while search.active.size:
            search.advance(*self.equations(search.trial[0], free))
        if not np.isfinite(search.loss[0]):
            raise FitError("the balances could not be integrated")
        return search

    def doubt(self, search: Marquardt, free: Flags) -> Floats:
        """The covariance of the terms."""
        count, inside = len(free), np.r_[free & (self.low < self.high), np.ones(self.shifts, bool)]
        variance = search.loss[0] / max(len(self.measured) - free.sum(), 1)
        return np.asarray(variance * covariance(search.curvature, inside[None])[0, :count, :count])

    def pruned(self, search: Marquardt) -> Flags:
        """The terms that stay. The least clear goes first, and the others take up its share."""
        point = search.point[0, : len(self.terms)].copy()
        kept = self.logged | (point != 0)
        doubt = self.doubt(search, kept)
        while True:
            clarity = np.where(
                kept & ~self.logged, np.abs(point) / np.sqrt(np.abs(doubt.diagonal()) + 1e-300), np.inf
            )
            if clarity[worst := clarity.argmin()] >= _CLEAR:
                return np.asarray(kept)
            share, kept[worst] = doubt[worst] / doubt[worst, worst], False
            point, doubt = point - share * point[worst], doubt - np.outer(share, doubt[worst])


def _fitted_terms(fit: _Fit) -> tuple[Marquardt, Flags]:
    """The plain balances, then every term, and then only those terms that the data show."""
    terms, shifts = fit.terms, np.zeros(fit.shifts)
    plain = fit.solve(fit.first_point(), np.array([each.usual for each in terms]))
    strayed = (plain.point[0, : len(terms)] - fit.origin)[fit.logged] * fit.pull
    noise = np.sqrt(max(plain.loss[0] - strayed @ strayed, 1e-9) / len(fit.measured))
    # The worse the fit, the less independent its residuals are, and the less they should count.
    fit.pull = noise * (0.3 + 10 * noise)
    # A lag of zero has no slope that the integrator can see.
    lag, every = [0.01 * (each.place == balances.LAG) for each in terms], np.ones(len(terms), bool)
    full = fit.solve(plain.point[0] + np.r_[lag, shifts], every)
    kept = fit.pruned(full)
    final = fit.solve(full.point[0], kept)
    return (final, kept) if final.loss[0] <= 1.5 * full.loss[0] else (full, every)


def _parameters(fit: _Fit, search: Marquardt, kept: Flags) -> list[Parameter]:
    """In the user's units. Where the samples do not settle kLa, oxygen's uptake is given over it."""
    point = search.point[0, : len(kept)]
    kept = kept & (fit.logged | (point != 0))
    values = np.where(fit.logged, np.exp(np.minimum(point, 50)), point)
    doubts = np.sqrt(np.abs(fit.doubt(search, kept).diagonal()))
    errors = doubts / np.where(fit.logged | ~kept, 1.0, np.abs(point))
    transfer = next((place for place, each in enumerate(fit.terms) if each.name == "kLa"), 0)
    settled, found = errors[transfer] < 0.25, []
    for place in np.flatnonzero(kept).tolist():
        term, error = fit.terms[place], errors[place]
        name, unit, value = term.name, term.unit, term.size * values[place] ** term.power
        if term.over_kla and settled:
            value, error = value * values[transfer], np.hypot(error, errors[transfer])
        elif term.over_kla:
            name, unit, value = f"{name}, over kLa", None, value * fit.vessel.duration
        if name != "kLa" or settled:
            found.append(Parameter(name=name, value=value, error=abs(value) * error or None, unit=unit))
    return found


@dataclass(frozen=True)
class MassBalance(ProcessFamily):
    """Maintenance, death, a lag, product formation and inhibition are kept only where the data show them."""

    growth: Literal["monod", "haldane", "contois"] = "monod"

    @classmethod
    def candidates(cls, vessel: Vessel) -> Sequence[tuple[Self, float]]:
        if (
            not vessel.organisms
            or vessel.is_community
            or vessel.substrate is None
            or len(vessel.names) > _MOST_STATES
        ):
            return []
        return [(cls("monod"), 1.0), (cls("haldane"), 0.7), (cls("contois"), 0.3)]

    def train(self, runs: Runs, vessel: Vessel, seed: int) -> Dynamics:
        if not vessel.organisms or vessel.substrate is None:
            raise FitError(
                "a mass balance needs a biomass and a substrate, so name them with --biomass and --substrate"
            )
        if len(vessel.names) > _MOST_STATES:
            raise FitError(f"a mass balance follows one organism and at most {_MOST_STATES} states")
        vessel = vessel.model_copy(update={"organisms": vessel.organisms[:1]})
        fit = _Fit(vessel, runs, terms_of(vessel, runs, self.growth))
        with np.errstate(all="ignore"):
            search, kept = _fitted_terms(fit)
        constants = fit.values(search.point[0, : len(kept), None])[:, 0]
        law = "monod" if self.growth == "haldane" and not constants[balances.HALDANE] else self.growth
        cells, sugar = (vessel.names[each] for each in state_order(vessel)[:2])
        summary = f"{law.title()} growth of {cells} on {sugar}"
        return self.fitted(vessel, summary, {"constants": constants}, _parameters(fit, search, kept))

    def course(self, fitted: Dynamics, runs: Runs) -> Floats:
        vessel, order = fitted.vessel, state_order(fitted.vessel)
        start = (runs.start / vessel.top)[:, order, None]
        course = _integrate(vessel, runs, fitted.weights["constants"][:, None], start, 1e-5)[..., 0]
        # Padding repeats each run's last row.
        rows = np.minimum(np.arange(course.shape[1]), runs.length[:, None] - 1)
        return np.asarray(course[np.arange(len(runs))[:, None], rows][..., np.argsort(order)] * vessel.top)
