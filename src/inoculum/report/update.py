"""The report of an update: the errors before and after, and which of them are on unseen rows."""

from inoculum.report import charts
from inoculum.report.held_out import metrics_table, time_title
from inoculum.report.page import Block, Bullets, Chart, Page, Section, Table, Text, Verdict, number, percent
from inoculum.report.regression import inputs_table
from inoculum.tables.encoding import Encoding
from inoculum.workflows.update import Change, UpdateResult

_MOST_RUNS = 48
_METHODS = (
    "The old model was scored on the new rows first. Each member then trained on the earlier and new rows "
    "together, with its settings and share unchanged; networks went on from their weights. Only new "
    "experiments were held out, in up to five folds, since the weights had seen the earlier ones. The saved "
    "validation pools the earlier held-out errors with these, and the intervals are widened if that is "
    "needed to hold 90% of both. To choose the settings and the blend afresh, fit all the data again."
)


def _verdict(change: Change) -> Verdict:
    name, before = change.response.target.name, number(change.before.rmse, 2)
    figures = [("Before, unseen", number(change.before.rmse))]
    sentences = [f"The old model's 90% intervals held {percent(change.coverage)} of the new readings."]
    if change.after:
        after = number(change.after.rmse, 2)
        headline = f"The error in {name} on the new experiments went from {before} to {after}."
        sentences.insert(0, "Both are RMSEs of models that had not seen the experiment they predicted.")
        figures.append(("After, held out", number(change.after.rmse)))
    else:
        headline = f"The error in {name} on the new experiment was {before} before the update."
        sentences.append("One experiment cannot be both learnt and held out, so the gain is not measured.")
    sentences.append(
        f"The saved model fits these rows to {number(change.trained.rmse, 2)}, but it trained on them: "
        "that figure is optimistic."
    )
    if change.widening > 1.05:
        sentences.append(f"The intervals are widened {change.widening:.2g} times.")
    if (
        strained := change.earlier_after
        > 1.5 * change.earlier_before + 0.2 * change.response.validation.metrics.rmse
    ):
        sentences.append(
            f"The fit to the earlier experiments worsened, from {number(change.earlier_before, 2)} to "
            f"{number(change.earlier_after, 2)}. Check that old and new were measured in the same way."
        )
    if worse := change.after is not None and change.after.rmse > 1.1 * change.before.rmse:
        sentences.append("The update did not help. Keep the old model, or fit all the data again.")
    figures += [
        ("After, on training rows", number(change.trained.rmse)),
        ("Held out, old and new", number(change.response.validation.metrics.rmse)),
    ]
    return Verdict(
        headline, sentences, figures, "good" if change.after and not (worse or strained) else "caution"
    )


def _errors(change: Change) -> Table:
    held = change.after.rmse if change.after else None
    rows = [
        ("New experiments, unseen", change.before.rmse, held, "What to expect of the next one."),
        ("New experiments, trained on", None, change.trained.rmse, "Optimistic."),
        (
            "Earlier experiments, trained on",
            change.earlier_before,
            change.earlier_after,
            "Shows any forgetting.",
        ),
    ]
    return Table(("Rows", "RMSE before", "RMSE after", "How to read it"), rows)


def _charts(change: Change, encoding: Encoding) -> list[Block]:
    points, title = change.points.sort_values("time"), change.response.target.title
    after = ("after", "after, held out") if change.after else ("trained", "after, trained on it")
    shown = [("before", "before", charts.ORANGE), (*after, charts.BLUE)]
    if encoding.time_column is None:
        span = charts.padded_range(points["observed"], points["before"], points[after[0]])
        traces = [charts.line(span, span, None, charts.GREY, "dash", 1)]
        traces += [
            charts.points(points[column], points["observed"], name, colour, points["side"])
            for column, name, colour in shown
        ]
        return [Chart(charts.figure(traces, f"predicted {title}", f"observed {title}"))]
    panels = [
        charts.Panel(
            str(run),
            [
                charts.points(own["time"], own["observed"], "measured", side=own["side"], most=400),
                *(charts.line(own["time"], own[column], name, colour) for column, name, colour in shown),
            ],
        )
        for run, own in list(points.groupby("run"))[:_MOST_RUNS]
    ]
    y_range = charts.padded_range(points["observed"], points["before"], points[after[0]])
    return [Chart(each) for each in charts.sheets(panels, time_title(encoding), title, y_range=y_range)]


def page(result: UpdateResult) -> Page:
    encoding, sections = result.model.encoding, []
    for change in result.changes:
        of = f": {change.response.target.name}" if len(result.changes) > 1 else ""
        pooled = metrics_table(change.response.validation.metrics)
        sections += [
            Section(f"Before and after{of}", [_errors(change), *_charts(change, encoding)]),
            Section(f"Held-out accuracy, earlier and new experiments together{of}", [pooled]),
        ]
    data: list[Block] = [inputs_table(encoding), *([Bullets(result.notes)] if result.notes else [])]
    return Page(
        "Update of the model of " + ", ".join(each.response.target.name for each in result.changes),
        f"{max(len(each.points) for each in result.changes)} new rows",
        [_verdict(each) for each in result.changes],
        [*sections, Section("The data", data), Section("Methods", [Text(_METHODS)])],
    )
