"""The report of `simulate`."""

import numpy as np

from inoculum.models.process.courses import even_times
from inoculum.report.page import Bullets, Page, Section, Table, Verdict, number
from inoculum.report.process_charts import most_runs, run_charts
from inoculum.workflows.simulate import Reached, Simulation


def _sentence(reached: Reached, unit: str, named: bool) -> str:
    subject = f"In run {reached.run}, {reached.state}" if named else reached.state
    if reached.time is None:
        chance = "" if reached.early is None else f", though it may from {number(reached.early)}{unit}"
        return f"{subject} does not reach {reached.value:g} within the plan{chance}."
    late = "beyond the plan" if reached.late is None else number(reached.late)
    band = f"90% band: {number(reached.early)} to {late}"
    return f"{subject} reaches {reached.value:g} at {number(reached.time)}{unit} ({band})."


def page(found: Simulation) -> Page:
    model, plan, count = found.model, found.plan, len(found.plan.names)
    shown = found.ahead.take(np.arange(min(count, most_runs(model))))
    times = even_times(shown, 100)
    courses = run_charts(
        model, plan, range(count), times + plan.origins[: len(shown), None], model.band(shown, times)
    )
    origin = "its latest sample" if found.restarted else "its first values"
    unit = f" {model.setup.encoding.time_unit or ''}".rstrip()
    answers = [_sentence(each, unit, count > 1) for each in found.reached[:8]]
    headline, *sentences = [*answers, f"{count} run(s) simulated, each from {origin}."]
    outside = bool(found.table["outside_range"].any())
    sentences += [
        "Part of the plan lies outside the tested range, where the intervals may not hold."
    ] * outside
    rows = [(each.run, each.state, each.value, each.time, each.early, each.late) for each in found.reached]
    header = ("Run", "State", "Value", "Reached at", "Early", "Late")
    caption = (
        "Early and late are where the ends of the 90% band cross the value. A dash is not within the plan."
    )
    sections = [
        Section("The course", courses),
        Section("When", [Table(header, rows, caption)] if rows else []),
        Section("Notes", [Bullets(found.notes)] if found.notes else []),
    ]
    return Page(
        "Simulation",
        model.program,
        [Verdict(headline, sentences, tone="caution" if outside else "good")],
        sections,
    )
