"""Specific rates and yields, read off a model's course through the training runs."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from inoculum.common.arrays import Floats
from inoculum.models.process.record import Process
from inoculum.models.process.runs import CONCENTRATION, DILUTION, FEED, VOLUME
from inoculum.models.process.setup import Arranged

_MOST_RUNS = 200


@dataclass(frozen=True)
class Rates:
    times: Floats  # runs × points, on the table's clock
    specific: dict[str, Floats]  # by title, per unit of biomass
    by_run: pd.DataFrame
    corrected: bool  # whether all that was fed and washed out could be allowed for


def specific_rates(model: Process, data: Arranged) -> Rates | None:
    """None where no state is an organism."""
    vessel, runs = model.vessel, data.runs.take(np.arange(min(len(data.runs), _MOST_RUNS)))
    if not vessel.organisms:
        return None
    # A network's course is straight between its own steps, so any other spacing would add a ripple.
    edges = np.minimum(
        runs.time[:, :1] + vessel.step * np.arange(runs.steps(vessel.step) + 1), runs.time[:, -1:]
    )
    times, lengths = (edges[:, 1:] + edges[:, :-1]) / 2, np.diff(edges)
    lengths[lengths < 1e-6 * vessel.step] = np.nan
    course = model.band(runs, edges)[0] - model.setup.floors
    # The logarithmic mean is exact for exponential growth.
    level, change = (course[:, 1:] + course[:, :-1]) / 2, np.diff(np.log(np.maximum(course, 1e-300)), axis=1)
    living = np.isin(np.arange(len(vessel.names)), vessel.organisms)
    np.divide(np.diff(course, axis=1), change, out=level, where=living & (np.abs(change) > 1e-6))
    denser, rows = runs.at(times)
    flows = np.take_along_axis(denser.flows, rows[..., None], axis=1)
    dilution = flows[..., DILUTION] + (flows[..., FEED] / flows[..., VOLUME] if vessel.volume_known else 0.0)
    made = np.diff(course, axis=1) / lengths[..., None] + dilution[..., None] * level
    if vessel.concentration_known and vessel.substrate is not None:
        made[..., vessel.substrate] -= dilution * flows[..., CONCENTRATION]
    cells, grown = (each[..., list(vessel.organisms)].sum(axis=2) for each in (level, made))
    per_cell = np.divide(1.0, cells, out=np.full(cells.shape, np.nan), where=cells > 0)
    others = [each for each in vessel.metabolites if each != vessel.oxygen]
    specific = {"specific growth rate": grown * per_cell} | {
        f"{vessel.names[each]} {'used' if each == vessel.substrate else 'made'} per biomass": made[..., each]
        * per_cell
        * (-1 if each == vessel.substrate else 1)
        for each in others
    }
    corrected = (not vessel.volume or vessel.volume_known) and (
        vessel.concentration_known or not (vessel.volume or vessel.diluted)
    )
    by_run = {"Run": data.names[: len(runs)], "Highest growth rate": np.fmax.reduce(grown * per_cell, axis=1)}
    if corrected and vessel.substrate is not None and not vessel.is_community:
        amounts = made * (lengths * (flows[..., VOLUME] if vessel.volume_known else 1.0))[..., None]
        used = -np.nansum(amounts[..., vessel.substrate], axis=1)
        for each in (*vessel.organisms, *(each for each in others if each != vessel.substrate)):
            by_run[f"Yield of {vessel.names[each]}"] = np.nansum(amounts[..., each], axis=1) / np.where(
                used > 0, used, np.nan
            )
    return Rates(times + data.origins[: len(runs), None], specific, pd.DataFrame(by_run), corrected)
