"""A table made ready for a process model: its states, inputs and roles, and what is held out."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from inoculum.common.errors import InputError, listed, unknown
from inoculum.models.file import data_hash
from inoculum.models.linguistic import memberships, ordered_terms, usual_order
from inoculum.models.process.record import Unit
from inoculum.models.process.setup import Arranged, Setup, State
from inoculum.models.process.stacking import Stacking
from inoculum.models.process.vessel import Roles
from inoculum.scoring.splits import Split, forward_splits
from inoculum.tables.columns import constant_within, group_codes, match_name, numbers, plain
from inoculum.tables.encoding import Category, Encoding, Numeric, describe_input
from inoculum.tables.roles import Roles as Columns
from inoculum.tables.roles import as_names, exclude_runs
from inoculum.tables.times import elapsed
from inoculum.tables.units import column_unit, parse_time_unit
from inoculum.workflows.process.flows import describe_flows, flow_role, named_flows, with_outflow
from inoculum.workflows.process.holding_out import in_stretches, run_splits
from inoculum.workflows.process.long_tables import unstacked
from inoculum.workflows.request import FitRequest

ROLE_OPTIONS = (
    "biomass",
    "substrate",
    "oxygen",
    "kla",
    "feed",
    "feed_concentration",
    "volume",
    "dilution",
    "terms",
)
_MOST_STATES = 200


@dataclass(frozen=True)
class ProcessStudy:
    request: FitRequest
    setup: Setup
    roles: Roles
    data: Arranged
    unit: Unit
    splits: list[Split]
    data_hash: str
    notes: tuple[str, ...]


def _state(table: pd.DataFrame, name: str) -> State:
    values = numbers(table, name)
    if np.isnan(values).all():
        raise InputError(f"'{name}' is empty, so there is nothing to model. Leave it out of --states.")
    low, span = np.nanmin(values), np.nanmax(values) - np.nanmin(values)
    # A concentration's noise may dip just below zero. More than that is a state with a sign.
    return State(name=name, unit=column_unit(table, name), floor=low - span if low < -0.15 * span else 0.0)


def _chosen_inputs(table: pd.DataFrame, columns: Columns) -> list[str]:
    """A flow, and settings that are fixed in each run. Other readings are not known before a run."""
    free = [name for name in table.columns if name not in (*columns.targets, columns.time, columns.run)]
    flows = [name for name in free if flow_role(table, name) in ("feed", "dilution")][:1]
    return flows + [
        name for name in columns.inputs if columns.run and constant_within(table, name, columns.run)
    ]


def _encoding(
    table: pd.DataFrame, inputs: list[str], given: Any, time: Numeric, run: str | None
) -> tuple[Encoding, dict[str, tuple[str, ...]]]:
    """A linguistic input's levels are its terms in order, with any that no run has had yet."""
    described = {name: describe_input(table, name) for name in inputs}
    categories = {name: each for name, each in described.items() if isinstance(each, Category)}
    terms = ordered_terms(as_names(given), list(categories))
    for name, each in categories.items():
        ranked = isinstance(table[name].dtype, pd.CategoricalDtype) and table[name].cat.ordered
        order = terms.get(name) or (
            tuple(map(str, table[name].cat.categories)) if ranked else usual_order(each.levels)
        )
        if order:
            memberships(each, order)
            terms[name] = order = tuple({plain(term): term for term in order}.values())
            described[name] = Category(name=name, levels=order)
    return Encoding(inputs=(*described.values(), time), time=time.name, time_unit=time.unit, run=run), terms


def _roles(setup: Setup, request: FitRequest) -> Roles:
    def place(name: str) -> int:
        if (found := match_name(setup.names, name)) is None:
            raise unknown("state", name, setup.names)
        return setup.names.index(found)

    organisms = [place(name) for name in as_names(request.settings.get("biomass"))]
    others = {
        role: place(request.settings[role]) for role in ("substrate", "oxygen") if role in request.settings
    }
    if len({*organisms, *others.values()}) < len(organisms) + len(others):
        raise InputError(
            "A state has two roles. Name different ones for --biomass, --substrate and --oxygen."
        )
    kla = pd.to_numeric(pd.Series([request.settings.get("kla")]), errors="coerce").iloc[0]
    if "kla" in request.settings and not 0 < kla < np.inf:
        raise InputError(f"--kla must be a number above 0, not {request.settings['kla']}.")
    return Roles(
        kla=kla if kla > 0 else None,
        names=tuple(setup.names),
        organisms=tuple(organisms),
        substrate=others.get("substrate"),
        oxygen=others.get("oxygen"),
        volume_known=setup.flows.volume is not None,
        concentration_known="feed_concentration" in request.settings,
        conditions=tuple(setup.condition_columns(np.zeros((1, setup.encoding.width)))),
    )


def _check_request(request: FitRequest) -> None:
    if request.validation not in ("auto", "runs"):
        raise InputError(
            f"A process model is validated on whole runs. Leave out --validation {request.validation}."
        )
    if request.scale not in (None, "linear", "od"):
        raise InputError(
            f"States are modelled as they stand, so --scale {request.scale} does not apply. Leave it out."
        )


def _inputs(table: pd.DataFrame, columns: Columns, named: dict[str, Any], chosen: bool) -> list[str]:
    """The inputs with the named flows among them. The volume is none, since it may follow from the feed."""
    inputs = _chosen_inputs(table, columns) if chosen else list(columns.inputs)
    flows = [source for source in named.values() if isinstance(source, str)]
    for name in flows:
        numbers(table, name)
        if name == columns.time or (
            name in columns.targets and (name != named.get("volume") or len(columns.targets) == 1)
        ):
            raise InputError(
                f"'{name}' cannot be a flow as well as a state or the time. Name another column."
            )
    return [name for name in dict.fromkeys(inputs + flows) if name != named.get("volume")]


def _setup(
    table: pd.DataFrame, columns: Columns, stacking: Stacking | None, request: FitRequest
) -> tuple[Setup, list[str]]:
    named, time = named_flows(table, request.settings), columns.time or ""
    inputs = _inputs(table, columns, named, request.inputs is None)
    declared = parse_time_unit(request.time_unit) if request.time_unit else None
    times, unit = elapsed(table, time, columns.run, declared)
    flows, notes = describe_flows(table, named, inputs, columns.run, unit or declared)
    clock = Numeric(name=time, unit=unit or declared, low=0.0, high=0.0, median=0.0, lag=0)
    encoding, terms = _encoding(table, inputs, request.settings.get("terms"), clock, columns.run)
    by_run = pd.Series(times).groupby(group_codes(table, as_names(columns.run)))
    firsts = by_run.transform("min").to_numpy()
    together = bool(np.ptp(by_run.min().dropna().to_numpy()) <= 0.25 * (by_run.max() - by_run.min()).median())
    origin, raw = float(np.nanmin(times)) if together else None, encoding.raw(table)
    raw[:, encoding.time_column or 0] -= firsts if origin is None else origin
    # An input that only behaves like a feed may be an inducer or a lamp, so it acts on the rates as well.
    taken = [
        name
        for name in (flows.feed, flows.dilution, flows.concentration)
        if isinstance(name, str) and (name in named.values() or flow_role(table, name))
    ]
    setup = Setup(
        encoding=encoding.fitted_to(raw),
        states=tuple(_state(table, name) for name in columns.targets if name != flows.volume),
        conditions=tuple(name for name in inputs if name not in taken and table[name].nunique() > 1),
        terms=terms,
        flows=flows.model_copy(update={"volume_is_state": flows.volume in columns.targets}),
        stacking=stacking,
        origin=origin,
    )
    if request.inputs is None and inputs:
        notes.insert(0, f"Inputs chosen: {listed(inputs, 60)}. Name others with --inputs.")
    return setup, notes + [
        f"'{name}' is read in the order {', '.join(each)}." for name, each in terms.items()
    ]


def prepare(table: pd.DataFrame, request: FitRequest) -> ProcessStudy:
    _check_request(request)
    columns, stacking = unstacked(table, request)
    if (count := len(columns.targets)) > _MOST_STATES:
        raise InputError(f"There are {count} states, and the limit is {_MOST_STATES}. Pool the rare ones.")
    if not columns.time or table[columns.time].isna().all():
        raise InputError("A process model needs the time. Name its column with --time.")
    notes = [*table.attrs.get("notes", ()), *(each for each in columns.notes if "is taken as" in each)]
    table, excluded = exclude_runs(table, columns.run, request.exclude)
    if stacking:
        table = stacking.spread(table, list(columns.targets), columns.run)
        absent = " One with no rows in a run is absent from it." * stacking.species
        notes.append(
            f"Each label in '{stacking.label}' is a state, with its values in '{stacking.value}'.{absent}"
        )
    setup, said = _setup(table, columns, stacking, request)
    data = setup.arrange(table)
    setup, outflow = with_outflow(table, setup, data.runs)
    data = setup.arrange(table) if setup.flows.continuous else data
    notes += [*excluded, *said, *outflow]
    if once := np.array(setup.names)[~data.runs.scored.any(axis=(0, 1))].tolist():
        raise InputError(
            f"{listed(once)} is measured only once in each run. Give it among the --inputs instead."
        )
    if not (seen := data.runs.peak.any(axis=0)).any():
        raise InputError("Every state is zero throughout, so there is nothing to model. Check --states.")
    if not seen.all():
        notes.append(f"Zero throughout, and so held at the start: {listed(np.array(setup.names)[~seen])}.")
    if lost := len(table) - len(data.rows):
        notes.append(f"{lost} row(s) lack the time or the run, and are left out.")
    unit: Unit = "period" if len(data.runs) == 1 else "run"
    if unit == "period":
        data = in_stretches(data)
        notes.append("There is one run, so later stretches of it are predicted from earlier ones.")
    splits = (
        forward_splits(np.arange(len(data.runs)))
        if unit == "period"
        else run_splits(table, data, columns.run, request)
    )
    used = table[[*columns.targets, *(each.name for each in setup.encoding.inputs), *as_names(columns.run)]]
    return ProcessStudy(
        request, setup, _roles(setup, request), data, unit, splits, data_hash(used), tuple(notes)
    )
