"""What each curve does, which model describes it, and which of that model's numbers were really measured."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from inoculum.common.arrays import Array, Flags, Floats, Integers
from inoculum.kinetics.evidence import Evidence, support, weigh_each
from inoculum.kinetics.fitting import censored
from inoculum.kinetics.primary import LN10
from inoculum.kinetics.readings import NOISE_FLOOR, SPARSE, Readings
from inoculum.kinetics.shapes import PLAIN_RANGE, SHAPES, Shape
from inoculum.kinetics.trimming import evened, up_to_the_peak, without_strays

OK, NO_PLATEAU, DECLINE, GROWS = "ok", "no plateau", "decline", "grows"
NO_GROWTH, NO_DECLINE, TOO_FEW, TOO_FAST = "no growth", "no decline", "too few points", "rate not resolved"
IRREGULAR = "irregular"

LEVELS, RATES, TIMES = ("y0", "ymax", "y_res"), ("mu_max", "k_max"), ("lag", "shoulder", "delta")
PARAMETERS = ("y0", "ymax", "mu_max", "lag", "k_max", "delta", "p", "shoulder", "y_res")
LINE_POINTS = 48

# A smaller change than these is drift, however smooth it is.
_LEAST_LOG, _LEAST_PLAIN_SHARE = 0.2 * LN10, 0.08
_LEAST_OD = (0.02, 0.05)  # the more where the blank, which drifts, was not subtracted


@dataclass(frozen=True)
class Verdicts:
    """A row per curve, in the units of its readings. What was not measured is NaN."""

    status: Array
    model: Array
    note: Array
    numbers: dict[str, Floats]  # each parameter, each parameter's `_se`, rmse, aicc, points and until
    line: Floats  # the fitted curve at LINE_POINTS even steps from time 0 to `until`

    @classmethod
    def blank(cls, points: Integers) -> Self:
        count, names = (
            len(points),
            [*PARAMETERS, *(f"{name}_se" for name in PARAMETERS), "rmse", "aicc", "until"],
        )
        numbers = {name: np.full(count, np.nan) for name in names} | {"points": points.astype(np.float64)}
        status, model, note = (np.full(count, word, object) for word in (TOO_FEW, "", ""))
        return cls(status, model, note, numbers, np.full((count, LINE_POINTS), np.nan))

    def put(self, curves: Integers, part: Self) -> None:
        for name in ("status", "model", "note", "line"):
            getattr(self, name)[curves] = getattr(part, name)
        for name, values in part.numbers.items():
            self.numbers[name][curves] = values

    def tell(self, curves: Integers, note: str) -> None:
        self.note[curves] = [f"{old}; {note}" if old else note for old in self.note[curves]]


def judge(readings: Readings, named: Shape | None, plain: float = 0.0) -> Verdicts:
    """Fit the named model, or else the best by AICc.

    Where the readings are plain sizes, not logs or densities, `plain` is their range over all curves.
    """
    verdicts = Verdicts.blank(readings.count)
    flat = NO_DECLINE if named and named.direction < 0 else NO_GROWTH
    leapt = _leapt(readings, plain)
    readings, trimmed = without_strays(readings)
    smooth = readings.smooth
    rise, fall = smooth.max(1) - smooth[:, 0], smooth[:, 0] - smooth.min(1)
    least = _least_change(readings, plain)
    enough = (readings.times(readings.used) >= 2) & (readings.time[:, -1] > 0)
    verdicts.status[enough] = flat
    # A large change that no model follows, such as a dip and a recovery, is still not a flat line.
    verdicts.status[enough & (np.maximum(rise, fall) > 5 * np.maximum(least, readings.least_noise))] = (
        IRREGULAR
    )
    verdicts.tell(np.flatnonzero(trimmed), "stray first readings were left out")
    direction = np.where((rise >= fall) | (rise > 5 * least) & (flat == NO_GROWTH), 1, -1)
    with np.errstate(all="ignore"):
        for sign in (1, -1):
            curves = np.flatnonzero(enough & (direction == sign) & (np.maximum(rise, fall) > least))
            if curves.size:
                _judge_changing(verdicts, curves, readings.take(curves), sign, named, plain)
    missed = np.flatnonzero(leapt & np.isin(verdicts.status, [flat, IRREGULAR]))
    verdicts.status[missed] = TOO_FAST if flat == NO_GROWTH else GROWS
    slight = (verdicts.status == NO_GROWTH) & (rise > np.maximum(0.5 * least, 10 * readings.least_noise))
    verdicts.tell(np.flatnonzero(slight), "rose a little, as a blank may")
    level = (readings.value * readings.used).sum(1) / readings.count
    resting = (verdicts.status == flat) & ~readings.side.any(1)
    verdicts.numbers["y0"][resting] = level[resting]
    if readings.optical:
        _mind_sunken_starts(verdicts, readings)
    return verdicts


def _mind_sunken_starts(verdicts: Verdicts, readings: Readings) -> None:
    """A density that rises through zero seems to multiply at any rate."""
    below = readings.smooth[:, 0] < -np.maximum(NOISE_FLOOR, 3 * readings.least_noise)
    sunk = np.flatnonzero(below & np.isin(verdicts.status, [OK, NO_PLATEAU]))
    verdicts.status[sunk] = TOO_FAST
    verdicts.tell(sunk, "starts below zero, so the blank reads too high")
    for name in ("y0", "mu_max", "lag"):
        verdicts.numbers[name][sunk] = verdicts.numbers[f"{name}_se"][sunk] = np.nan


def mind_late_starts(verdicts: Verdicts, late: Flags) -> None:
    """A curve that was first read late, and is flat where the others level off, had done its growing."""
    level, grew = verdicts.numbers["y0"], verdicts.status == OK
    flat = late & np.isin(verdicts.status, [NO_GROWTH, NO_DECLINE])
    verdicts.tell(np.flatnonzero(flat), "flat from its first reading on, but that came late")
    if grew.any():
        start, plateau = np.median(level[grew]), np.median(verdicts.numbers["ymax"][grew])
        grown = flat & (level > start + 0.75 * (plateau - start))
        verdicts.status[grown], level[grown] = TOO_FAST, np.nan


def _least_change(readings: Readings, plain: float) -> Floats:
    if readings.optical:
        lowest = readings.smooth.min(1)
        return np.asarray(np.maximum(np.clip(0.5 * lowest, *_LEAST_OD), 0.1 * lowest))
    if plain:
        share: Floats = _LEAST_PLAIN_SHARE * np.maximum(np.abs(readings.value).max(1), plain / 4)
        return share
    return np.full(len(readings.count), _LEAST_LOG)


def _leapt(readings: Readings, plain: float) -> Flags:
    """Curves too coarse for a model to prove their growth, which left their start far behind for good."""
    risen, least = readings.value[:, 1:] - readings.value[:, :1], _least_change(readings, plain)
    far = risen.max(1) > least * (3.0 if readings.optical or plain else 7.5)
    return np.asarray((readings.count < SPARSE) & far & (risen.min(1) > least))


def _judge_changing(
    verdicts: Verdicts, curves: Integers, readings: Readings, sign: int, named: Shape | None, plain: float
) -> None:
    least = _least_change(readings, plain)
    readings, peaked = (
        up_to_the_peak(readings, least) if sign > 0 else (readings, np.zeros(len(curves), bool))
    )
    until = readings.time[:, -1]
    stretch = PLAIN_RANGE / np.ptp(readings.value, axis=1) if plain else np.ones(len(curves))
    readings = replace(
        readings,
        time=readings.time / until[:, None],
        value=readings.value * stretch[:, None],
        size=bool(plain),
    )

    wanted = named is None or named.direction == sign
    shapes = [named] if named and wanted else [each for each in SHAPES.values() if each.direction == sign]
    candidates = weigh_each(shapes, readings, peaked)
    fitted = np.any([np.isfinite(each.squares) for each in candidates], axis=0)
    real = np.any([_beats_a_flat_line(each, readings, least * stretch) for each in candidates], axis=0)
    if len(shapes) == 1 and (doubted := np.flatnonzero(fitted & ~real)).size:
        # Whether a curve changes at all does not depend on how well the named model suits it.
        part, others = readings.take(doubted), [each for each in SHAPES.values() if each.direction == sign]
        for each in weigh_each(others, part, peaked[doubted]):
            real[doubted] |= _beats_a_flat_line(each, part, (least * stretch)[doubted])
    if sign < 0:
        sudden = ~fitted & (readings.side[:, -1] < 0)
        verdicts.tell(curves[sudden], "fell below the detection limit too soon to give a rate")
        verdicts.status[curves[real | sudden]] = DECLINE
        fitted |= sudden
    else:
        verdicts.status[curves[real]] = GROWS
    verdicts.status[curves[~fitted]] = TOO_FEW
    if not wanted or (plain and sign < 0):
        reason = "a D-value needs counts: give --scale" if wanted else "the named model runs the other way"
        verdicts.tell(curves[real], reason)
        return

    verdicts.tell(curves[real & peaked], "falls after its peak, and is fitted up to there")
    verdicts.numbers["until"][curves[real]] = until[real]
    verdicts.numbers["points"][curves[real]] = readings.count[real]
    closest = np.min([each.squares for each in candidates], axis=0)
    rough = real & readings.optical & (closest > 3 * readings.count * readings.noise**2) & (sign > 0)
    _record_best(verdicts, curves, readings, candidates, real & ~rough, stretch)
    if (again := np.flatnonzero(rough)).size:
        readings = evened(readings.take(again))
        candidates = weigh_each(shapes, readings, peaked[again])
        _record_best(verdicts, curves[again], readings, candidates, rough[again], stretch[again])


def _record_best(
    verdicts: Verdicts,
    curves: Integers,
    readings: Readings,
    candidates: list[Evidence],
    wanted: Flags,
    stretch: Floats,
) -> None:
    # A model whose rate the readings bear out goes before any whose rate they do not.
    ranks = [
        np.nan_to_num(each.aicc, nan=np.inf) + 2e7 * ~each.resolved + 1e7 * ~each.seen for each in candidates
    ]
    # Within 2 of AICc is a tie, and goes to the first model, so that like curves tend to get the same one.
    best = np.argmin(ranks + 2.0 * (np.arange(len(ranks))[:, None] > 0), axis=0)
    for place, candidate in enumerate(candidates):
        chosen = np.flatnonzero(wanted & (best == place))
        _record(verdicts, curves[chosen], candidate, chosen, readings.take(chosen), stretch[chosen])


def _beats_a_flat_line(evidence: Evidence, readings: Readings, least: Floats) -> Flags:
    mean = (readings.value * readings.used).sum(1) / readings.count
    flat = (censored(mean[:, None] - readings.value, readings.side) ** 2 * readings.used).sum(1)
    levels = np.exp(evidence.fits.levels) if readings.optical else evidence.fits.levels
    change, size = np.abs(levels[:, -1] - levels[:, 0]), evidence.fits.free.sum(1)
    # The more readings, the more places for a fit to find a step in plain noise.
    bar = 1.0 + 3.0 * size + 2.0 * np.log(np.maximum(readings.count / 8, 1.0))
    significant = support(flat, evidence.squares, readings.count - size) > bar
    # Four readings can hardly be significant, but a tenfold change in them is no accident.
    obvious = (change > 3.5 * least) & (evidence.squares < np.where(change > 5 * least, 0.35, 0.15) * flat)
    beats: Flags = (change > least) & (significant | obvious)
    return beats


def _record(
    verdicts: Verdicts,
    curves: Integers,
    evidence: Evidence,
    chosen: Integers,
    readings: Readings,
    stretch: Floats,
) -> None:
    shape, fits, numbers, optical = evidence.shape, evidence.fits, verdicts.numbers, readings.optical
    until, count = numbers["until"][curves], numbers["points"][curves]
    ended, resolved, free = evidence.ended[chosen], evidence.resolved[chosen], fits.free[chosen]
    for place, name in enumerate(shape.parameters):
        value, error, known = fits.values[chosen, place], fits.errors[chosen, place], free[:, place]
        if name == shape.end:
            known = ended
        elif name != "y0":
            known = known & resolved
        if name == shape.wait:
            known &= ~(error > 2.0)
            verdicts.tell(curves[resolved & ~known], f"the readings do not show the {name}")
        if name in LEVELS and optical:
            value, error = np.exp(value), np.exp(value) * error
        unit = 1 / stretch if name in LEVELS else until if name in TIMES else 1.0
        unit = 1 / (stretch * until) if name in RATES else unit
        numbers[name][curves] = np.where(known, value * unit, np.nan)
        numbers[f"{name}_se"][curves] = np.where(known, error * unit, np.nan)
    misses = censored(
        (np.exp(fits.levels[chosen]) if optical else fits.levels[chosen]) - readings.value, readings.side
    )
    numbers["rmse"][curves] = np.sqrt((misses**2 * readings.used).sum(1) / count) / stretch
    defined = count > free.sum(1) + 2
    numbers["aicc"][curves] = np.where(defined, evidence.aicc[chosen] - 2 * count * np.log(stretch), np.nan)
    line = shape.curve(np.linspace(0, 1, LINE_POINTS), *fits.values[chosen].T[:, :, None])
    verdicts.line[curves] = np.exp(line) if optical else line / stretch[:, None]
    verdicts.model[curves] = shape.name
    verdicts.tell(curves[~resolved], "the readings do not settle the rate")
    if shape.direction > 0:
        verdicts.status[curves] = np.where(resolved, np.where(ended, OK, NO_PLATEAU), TOO_FAST)
        if optical:
            hidden = resolved & (numbers["y0"][curves] < NOISE_FLOOR / 2)
            verdicts.tell(curves[hidden], "starts under the noise floor, so y0 and the lag are rough")
    elif shape.end:
        verdicts.tell(curves[~ended], "no tail")
