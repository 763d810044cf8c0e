"""The flows of a process: as the user names them, or as their headers suggest."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from inoculum.common.errors import InputError
from inoculum.models.process.runs import VOLUME, Runs
from inoculum.models.process.setup import Flows, Setup
from inoculum.models.process.vessel import words
from inoculum.tables.columns import constant_within, find_column, holds_numbers, match_name, numbers
from inoculum.tables.units import SECONDS, column_unit, known_time_unit

_NO_FLOW = r"(?!.*(start|time|conc|total|ose\b|sugar|substrate|\bg l\b|\bair|gas|o2|temp|\bph\b|\bout))"
_HEADERS = {
    "feed": re.compile(
        _NO_FLOW + r"(.*\b(feed|feeding|feedrate|inflow|flow|flowrate|pump)\b|(f|fin|f in)( |$))"
    ),
    "dilution": re.compile(r"dilution ?rate|(d|dilution)( 1| per)?( h| d| day| min)?( 1)?$"),
    "feed_concentration": re.compile(
        r"(?=.*\b(feed|inlet|in)\b).*(conc|ose\b|sugar|substrate|\bg l\b)|s ?(f|in)\b"
    ),
}
_LITRES = {"l": 1.0, "ml": 1e-3, "ul": 1e-6, "μl": 1e-6, "m3": 1e3, "m³": 1e3}
_FULLEST = 5.0  # times its starting volume: few vessels work over a wider range


def flow_role(table: pd.DataFrame, name: str) -> str | None:
    """The role that a column's header suggests."""
    if not holds_numbers(table, name) or (table[name] < 0).any() or not (table[name] > 0).any():
        return None
    return next((role for role, pattern in _HEADERS.items() if pattern.match(words(name))), None)


def _switched_on(table: pd.DataFrame, name: str, run: str | None) -> bool:
    """Whether an input behaves like a feed, whatever its header: off at times, and changing within a run."""
    if not holds_numbers(table, name) or table[name].min() != 0 or table[name].max() == 0:
        return False
    return not (run and constant_within(table, name, run))


def _units(table: pd.DataFrame, name: Any) -> tuple[float | None, str | None]:
    """The litres and the unit of time that a header gives, as in `feed (mL/h)` and `volume_L`."""
    if not isinstance(name, str):
        return None, None
    parts = re.findall(r"[^\W_]+", (column_unit(table, name) or name.partition("_")[2]).casefold())
    litres = next((_LITRES[each] for each in parts if each in _LITRES), None)
    return litres, next(filter(None, map(known_time_unit, parts)), None)


def _column_or_number(table: pd.DataFrame, option: str, value: Any) -> str | float:
    if match_name(table.columns, str(value)) is None:
        try:
            amount = float(value)
        except (TypeError, ValueError):
            return find_column(table, str(value))
        if not (0 < amount < np.inf or (amount == 0 and option != "volume")):
            raise InputError(
                f"--{option.replace('_', '-')} must be a column or a number above 0, not {value}."
            )
        return amount
    return find_column(table, str(value))


def named_flows(table: pd.DataFrame, settings: Mapping[str, Any]) -> dict[str, Any]:
    found: dict[str, Any] = {
        role: find_column(table, str(settings[role])) for role in ("feed", "dilution") if role in settings
    }
    return found | {
        role: _column_or_number(table, role, settings[role])
        for role in ("feed_concentration", "volume")
        if role in settings
    }


def describe_flows(
    table: pd.DataFrame,
    named: Mapping[str, Any],
    inputs: Sequence[str],
    run: str | None,
    time_unit: str | None,
) -> tuple[Flows, list[str]]:
    """The flows, and notes on what was taken from the headers. What is only guessed gets a fitted scale."""
    roles, notes = dict(named), []
    for name in inputs:
        role = flow_role(table, name)
        driven = role in ("feed", "dilution") and {"feed", "dilution"} & set(roles)
        if role and role not in roles and name not in roles.values() and not driven:
            roles[role] = name
    switched = [name for name in inputs if name not in roles.values() and _switched_on(table, name, run)]
    if len(switched) == 1 and not {"feed", "dilution"} & set(roles):
        roles["feed"] = switched[0]
    if not {"feed", "dilution"} & set(roles):
        if option := next((each for each in ("feed_concentration", "volume") if each in named), None):
            notes.append(f"--{option.replace('_', '-')} has no effect without --feed or --dilution.")
        roles.pop("feed_concentration", None)
    notes += [
        f"'{name}' is taken as the {role.replace('_', ' ')}."
        for role, name in roles.items()
        if role not in named
    ]
    factors = {}
    for role in ("feed", "dilution"):
        (litres, per), vessel = _units(table, roles.get(role)), _units(table, roles.get("volume"))[0]
        factor = SECONDS[time_unit] / SECONDS[per] if per and time_unit else 1.0
        factors[f"{role}_factor"] = factor = factor * (
            litres / vessel if litres and vessel and role == "feed" else 1.0
        )
        if factor != 1:
            notes.append(
                f"'{roles[role]}' is multiplied by {factor:g}, to suit the units of the time and the volume."
            )
    if "feed_concentration" in roles and "feed_concentration" not in named:
        factors["concentration_factor"] = 1 / np.nanmax(numbers(table, roles["feed_concentration"]))
    sources = {role.removeprefix("feed_"): source for role, source in roles.items()}
    return Flows.model_validate(sources | factors), notes


def with_outflow(table: pd.DataFrame, setup: Setup, runs: Runs) -> tuple[Setup, list[str]]:
    """A feed with one volume for each run is a fed-batch, unless that would overfill any vessel."""
    flows, run = setup.flows, setup.encoding.run
    if not (flows.feed and flows.volume) or flows.dilution:
        return setup, []
    if isinstance(flows.volume, str) and not (
        constant_within(table, flows.volume, run) if run else table[flows.volume].nunique() == 1
    ):
        return setup, []
    swelling = float((runs.flows[:, -1, VOLUME] / runs.flows[:, 0, VOLUME]).max())
    if swelling <= _FULLEST:
        return setup, ["The feed adds to the volume. For a continuous culture, give --dilution in its place."]
    note = (
        f"The feed would raise the volume {swelling:.0f}-fold, so the culture is taken as continuous. "
        "For a fed-batch, give --volume a column that rises with the feed."
    )
    return setup.model_copy(update={"flows": flows.model_copy(update={"continuous": True})}), [note]
