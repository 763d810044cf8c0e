"""The report of `forecast`: the answer, the course, the conditions and the safe-storage map."""

from typing import Any

import numpy as np

from inoculum.common.arrays import Floats
from inoculum.report import charts
from inoculum.report.page import Block, Bullets, Chart, Page, Section, Table, Text, Verdict, number, percent
from inoculum.report.storage import map_blocks
from inoculum.tables.units import convert_time
from inoculum.workflows.forecast import ForecastResult, Outlook
from inoculum.workflows.forecast.outlook import AHEAD, NEVER, PASSED

_MOST_STORES = 8  # with charts of their own
_MOST_POINTS = 1500
_UNITS = {"d": "days", "h": "hours", "min": "minutes", "s": "seconds", "week": "weeks", None: "time units"}


def page(result: ForecastResult) -> Page:
    target, many = result.follower.response.target, len(result.outlooks) > 1
    order = result.by_urgency
    sections = [Section("Stores", [_stores(result, order)] if many else [])]
    for outlook in (result.outlooks[each] for each in order[:_MOST_STORES]):
        sections.append(
            Section(f"Store {outlook.store.name}" if many else "Course", _charts(result, outlook))
        )
    made = result.storage_map()
    sections.append(Section("Safe-storage map", map_blocks(made) if made else []))
    sections.append(
        Section("Notes", [*([Bullets(result.notes)] if result.notes else []), Text(_method(result), "quiet")])
    )
    subtitle = (
        "Under changing conditions" if result.limit is None else f"Until it reaches {result.request.limit:g}"
    )
    return Page(f"Forecast of {target.name}", subtitle, [verdict(result)], sections)


def _method(result: ForecastResult) -> str:
    how = (
        "The course solves the kinetic model's differential equations."
        if result.follower.dynamics
        else "Progress is carried from each condition's constant curve to the next."
    )
    return (
        f"{how} It assumes that the culture adapts at once to a change. "
        "The band is the 90% interval for a new experiment."
    )


def verdict(result: ForecastResult) -> Verdict:
    outlook, row = result.outlooks[result.most_urgent], result.stores.iloc[result.most_urgent]
    target, unit, store = result.follower.response.target, _UNITS[result.history.unit], outlook.store
    value, low, high = (number(row[f"{target.name}_{end}"]) for end in ("pred", "low", "high"))
    level = f"By the last row, {target.name} is {value} (90%: {low} to {high})."
    caveats = ["Part of this lies outside the trained range."] * bool(row["outside_range"])
    caveats += ["The history has long gaps."] * bool(store.gaps)
    if result.limit is None:
        return Verdict(level, ["Give --limit for the time until a level is reached.", *caveats])

    def when(time: float | None) -> str:
        date = store.moment(time)
        return "never" if time is None else f"after {number(time)} {unit}" + (f" ({date})" if date else "")

    def left(end: str) -> str:
        days, time = row[f"days_left{end}"], row[f"time_left{end}"]
        if time is None or np.isnan(time):
            return "–"
        return f"{number(days, 2)} days" if result.history.unit and days >= 2 else f"{number(time, 2)} {unit}"

    limit = f"limit of {result.request.limit:g}"
    headline = {
        PASSED: f"The {limit} was passed {when(outlook.expected)}.",
        AHEAD: f"About {left('')} are left until the {limit}, if the latest conditions hold.",
        NEVER: f"The {limit} is never reached, if the latest conditions hold.",
    }[outlook.status]
    numeric = [
        (c, each) for c, each in result.follower.encoding.numeric.items() if c != result.follower.clock
    ]
    latest = " and ".join(f"{each.name} {store.raw[-1, column]:.4g}" for column, each in numeric)
    sentences = [f"The last row has {latest}."] * bool(latest and outlook.status != PASSED)
    sentences += [f"Counted from the start, it is expected {when(outlook.expected)}."] * (
        outlook.status == AHEAD
    )
    growing = result.follower.sign > 0
    if outlook.early is not None:
        cautious = outlook.early if growing else outlook.late
        passed = "never reached" if cautious is None else f"passed {when(cautious)}"
        sentences.append(f"At the cautious end of the band, it is {passed}.")
    figures = [("Time left", left("")), ("Time left, cautious", left(result.follower.cautious_end))] * (
        outlook.status != PASSED
    )
    figures += [(f"{target.name} now", value), ("Chance passed by now", percent(row["chance_passed"]))]
    if result.request.chance_by is not None:
        chance = percent(row["chance_passed_by"])
        sentences.append(f"The chance of having passed it by {result.request.chance_by} is {chance}.")
        figures.append((f"Chance by {result.request.chance_by}", chance))
    if len(result.outlooks) > 1:
        headline = f"Most urgent of {len(result.outlooks)} stores: {store.name}. {headline}"
    at_risk = outlook.early is not None and outlook.early <= outlook.now
    spoilt = outlook.status == PASSED and growing
    tone: Any = "poor" if spoilt else "caution" if caveats or (at_risk and growing) else "good"
    return Verdict(headline, [*sentences, level, *caveats], figures, tone)


def _stores(result: ForecastResult, order: list[int]) -> Table:
    name, unit = result.follower.response.target.name, _UNITS[result.history.unit]
    titles = {
        result.history.run: "Store",
        "status": "Limit",
        f"{name}_pred": f"{name} now",
        "time_left": f"Left ({unit})",
        f"time_left{result.follower.cautious_end}": "Left, cautious",
        "limit_date": "Expected on",
        "chance_passed": "Chance passed",
        "outside_range": "Outside range",
    }
    shown = result.stores.iloc[order][[each for each in titles if each in result.stores]]
    return Table.of(shown.rename(columns=titles), "The most urgent first.")


def _charts(result: ForecastResult, outlook: Outlook) -> list[Block]:
    follower, store, knots = result.follower, outlook.store, outlook.path.knots
    ahead = [each for each in (outlook.expected, outlook.early) if each is not None]
    end = max(outlook.now, 1.2 * max(ahead, default=0.0)) or follower.longest
    dated = store.moment(end) is not None
    title = "" if dated else f"Time ({_UNITS[result.history.unit]})"

    def across(times: Floats) -> Any:
        if not dated or store.zero is None:
            return times
        seconds = np.round(convert_time(times, store.unit or "s", "s")).astype("timedelta64[s]")
        return (store.zero.tz_localize(None).to_datetime64().astype("datetime64[s]") + seconds).astype(str)

    times = np.union1d(np.linspace(0, end, 400), [outlook.now])
    value, low, high = (np.interp(times, knots, each) for each in outlook.band)
    past, future = times <= outlook.now, times >= outlook.now
    traces = [
        charts.band(across(times), low, high, "90% band"),
        charts.line(across(times[past]), value[past], "Forecast"),
    ]
    if future.sum() > 1:
        traces.append(
            charts.line(across(times[future]), value[future], "If the latest conditions hold", dash="dash")
        )
    if (outside := np.interp(times, knots, outlook.outside) > 0.5).any():
        traces.append(
            charts.line(
                across(times),
                np.where(outside, value, np.nan),
                "Outside the trained range",
                charts.ORANGE,
                width=3,
            )
        )
    if result.limit is not None:
        traces.append(charts.line(across(times[[0, -1]]), [result.limit] * 2, "Limit", charts.RED, "dot"))
    span = {"range": list(across(times[[0, -1]]))}
    blocks: list[Block] = [Chart(charts.figure(traces, title, follower.response.target.title, 380, span))]

    for column, each in follower.encoding.numeric.items():
        if column != follower.clock and np.ptp(values := store.raw[:, column]) > 0:
            kept = _extremes(values)
            trace = charts.line(across(store.time[kept]), values[kept], colour=charts.INK, width=1)
            trace["line"]["shape"] = "linear" if result.request.ramp else "hv"
            trained = charts.band(
                across(times[[0, -1]]), [each.low] * 2, [each.high] * 2, "Trained range", charts.GREEN
            )
            blocks.append(Chart(charts.figure([trained, trace], title, each.name, 210, span)))
    return blocks


def _extremes(values: Floats) -> Any:
    """Few enough rows to draw, keeping each stretch's highest and lowest so that no spike is lost."""
    if len(values) <= 2 * _MOST_POINTS:
        return slice(None)
    size = len(values) // _MOST_POINTS + 1
    blocks = values[: len(values) // size * size].reshape(-1, size)
    starts = np.arange(len(blocks)) * size
    return np.unique(np.r_[starts + blocks.argmin(1), starts + blocks.argmax(1), len(values) - 1])
