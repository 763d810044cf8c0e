"""Which earlier values of a plant log's inputs help to predict its target."""

import numpy as np
import pandas as pd
from numpy.lib.stride_tricks import sliding_window_view

from inoculum.common.arrays import Floats, Integers
from inoculum.tables.encoding import Encoding

_FURTHEST = 48
_MOST_CHOSEN = 12
_MOST_ROWS = 2000
_FALSE_ALARMS = 0.05  # at most this chance of taking a lag where none matters


def _tamed(values: Floats) -> Floats:
    """Standardised, with gaps at the centre and wild readings pulled in."""
    centre = np.array(
        [np.median(each[~np.isnan(each)]) if not np.isnan(each).all() else 0.0 for each in values.T]
    )
    filled = np.nan_to_num(values - centre)
    typical = np.quantile(np.abs(filled), 0.9, axis=0)
    tamed = np.where(typical > 0, np.clip(filled, -3 * typical, 3 * typical), filled)
    return np.asarray(tamed / np.where(tamed.any(axis=0), tamed.std(axis=0) + 1e-300, 1.0))


def _left(design: Floats, values: Floats, rows: slice = slice(None)) -> Floats:
    """What least squares on `rows` of the design leaves of the values."""
    own = design[rows]
    return np.asarray(
        values - design @ np.linalg.solve(own.T @ own + 1e-3 * np.eye(own.shape[1]), own.T @ values[rows])
    )


def _memory(residuals: Floats) -> Floats:
    """The filter that takes from each residual what those before it foretell."""
    windows = sliding_window_view(residuals, min(len(residuals) // 15, 8) + 1)
    return np.append(-np.linalg.lstsq(windows[:, :-1], windows[:, -1])[0], 1.0)


def _helpful_lags(series: Floats, rows: Integers, y: Floats, furthest: int) -> list[tuple[int, int]]:
    """(column, rows back) for the lags that explain more than chance would, and improve later predictions.

    `series` has the inputs in order of time, and `y` has the target at its `rows`, which are in order too.
    """
    rows, y = rows[-_MOST_ROWS:], _tamed(y[-_MOST_ROWS:, None])[:, 0]
    start, width = max(int(rows[0]) - furthest, 0), series.shape[1]
    x, rows = _tamed(series[start : rows[-1] + 1]), rows - start
    offered = [(column, lag) for lag in range(1, min(furthest, len(y) // 6) + 1) for column in range(width)]
    if not offered or len(y) < 2 * width + 16 or not y.any():
        return []
    # Each input enters with its square too, where there are rows enough, so that a curved effect is seen.
    powers = np.arange(1, 3 if len(y) > 8 * width else 2)
    lagged = (
        np.stack([x[np.maximum(rows - lag, 0), column] for column, lag in offered], axis=1)[:, :, None]
        ** powers
    )
    base = np.column_stack([np.ones(len(y)), (x[rows][:, :, None] ** powers).reshape(len(y), -1)])
    design, chosen = base, list[int]()
    while len(chosen) < _MOST_CHOSEN and design.shape[1] < len(y) / 2:
        # Slow drifts make unrelated series agree, so the residuals' memory is taken out of everything first.
        memory = _memory(_left(design, y))
        fresh, target, options = (
            sliding_window_view(each, len(memory), axis=0) @ memory
            for each in (design, y, lagged.reshape(len(y), -1))
        )
        residuals, options = _left(fresh, target), _left(fresh, options)
        shares = (
            (residuals @ options) ** 2 / (np.sum(options**2, axis=0) + 1e-2) / (residuals @ residuals + 1e-6)
        )
        evidence = -(len(fresh) - design.shape[1]) * np.log1p(-np.minimum(shares.max(), 1 - 1e-12))
        best = int(shares.argmax()) // len(powers)
        if best in chosen or evidence < 2 * np.log(len(shares) / _FALSE_ALARMS):
            break
        chosen.append(best)
        design = np.column_stack([design, lagged[:, best]])
    # Each lag must earn its place on the last third of these rows, when trained on those before.
    cut, sizes = 2 * len(y) // 3, base.shape[1] + len(powers) * np.arange(len(chosen) + 1)
    errors = [np.abs(_left(design[:, :size], y, slice(cut))[cut:]).mean() for size in sizes]
    return [offered[each] for each in chosen[: int(np.argmin(errors * 1.02 ** np.arange(len(sizes))))]]


def with_lagged_inputs(
    encoding: Encoding, log: pd.DataFrame, targets: Floats, furthest: int | None
) -> tuple[Encoding, list[str]]:
    """The encoding with the lags that help, and a note. `targets` × rows is NaN where it must not be seen."""
    order, inputs = np.argsort(encoding.times(log), kind="stable"), list(encoding.numeric.values())
    series, chosen = encoding.raw(log)[order][:, list(encoding.numeric)], set()
    for values in targets[:, order]:
        if len(rows := np.flatnonzero(~np.isnan(values))):
            chosen |= set(
                _helpful_lags(series, rows, values[rows], _FURTHEST if furthest is None else furthest)
            )
    if not chosen:
        return encoding, ["No earlier value of an input helped, so none is used."] * (furthest != 0)
    moments = pd.Series(encoding.moments(log)).dropna().sort_values(kind="stable")
    lagged = []
    for column, lag in sorted(chosen):
        values = inputs[column].values(log)[moments.index[-lag:]]
        latest = tuple(None if np.isnan(each) else float(each) for each in values)
        lagged.append(inputs[column].model_copy(update={"lag": lag, "latest": latest}))
    # A log may pause, as at weekends, so the next row may come after one of its longer steps.
    end, step = float(moments.max()), float(np.quantile(np.diff(moments.unique()), 0.9))
    note = f"Earlier rows help, and are inputs too: {'; '.join(each.title for each in lagged)}."
    update = {"inputs": (*encoding.inputs, *lagged), "resumes": (end, end + 1.25 * step)}
    return encoding.model_copy(update=update), [note]
