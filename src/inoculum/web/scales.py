"""The fields that say what a table's numbers mean, where its headers do not."""

from typing import Any

from inoculum.tables.columns import holds_numbers
from inoculum.tables.targets import describe_target
from inoculum.tables.units import time_unit
from inoculum.web.forms import Form
from inoculum.web.roles import Dataset

TIME_UNITS = {"s": "Seconds", "min": "Minutes", "h": "Hours", "d": "Days", "week": "Weeks"}
_SCALES = {
    "count": "Counts, such as CFU/g",
    "log10": "Log10 counts",
    "ln": "Natural-log counts",
    "od": "Optical density",
    "linear": "Plain amounts",
}


def ask_scale(form: Form, data: Dataset) -> dict[str, Any]:
    sound = [name for name in data.roles.targets if name not in data.table.attrs["faults"]]
    found = {describe_target(data.table, name).scale for name in sound if holds_numbers(data.table, name)}
    # A header that names no scale leaves it open: `curves` may yet take a plate's values for densities.
    guess = f"{_SCALES[found.pop()]} (as read)" if len(found) == 1 and "linear" not in found else "Automatic"
    return {"scale": form.optional("scale", "The measurements are", _SCALES, guess)}


def ask_time_unit(form: Form, data: Dataset) -> dict[str, Any]:
    if not data.roles.time:
        return {}
    unit = time_unit(data.table, data.roles.time)
    dated = data.table[data.roles.time].dtype.kind in "Mm"
    guess = f"{TIME_UNITS[unit]} (as read)" if unit else "As read" if dated else "Not stated"
    return {"time_unit": form.optional("time_unit", "Time is in", TIME_UNITS, guess)}
