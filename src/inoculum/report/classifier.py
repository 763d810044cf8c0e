"""The report of a classifier."""

from pathlib import Path

import numpy as np

from inoculum.models.classifier import Classifier
from inoculum.models.classifiers.table import CLASSIFIERS
from inoculum.models.member import Member
from inoculum.models.verdicts import SURE_BY_MODEL, VERDICTS
from inoculum.report.charts import BLUE, GREY, figure, line
from inoculum.report.classifier_charts import boundary_map, confusion_chart, key_chart, reliability_chart
from inoculum.report.classifier_verdict import PAPER_SSE, verdict
from inoculum.report.page import Block, Bullets, Chart, Page, Section, Table, Text, number, percent
from inoculum.report.regression import inputs_table
from inoculum.tables.encoding import Encoding
from inoculum.workflows.classify import ClassifyResult
from inoculum.workflows.identify import NOT_CLINICAL


def _metrics(model: Classifier) -> Table:
    held, metrics = model.held_out, model.held_out.metrics
    top_3 = metrics.top_3_accuracy if len(model.classes) > 3 else None
    shares = [
        ("Accuracy", metrics.accuracy, "The likeliest class is the right one"),
        ("Balanced accuracy", metrics.balanced_accuracy, "The same, with each class counting equally"),
        ("Among the first three", top_3, "The right class is one of the three likeliest"),
        ("With half the tests", held.accuracy_half_hidden, "Accuracy with half the results hidden at random"),
    ]
    calibration = f"{metrics.calibration_error:.3f}"
    rows = [
        *((name, percent(share), meaning) for name, share, meaning in shares if share is not None),
        ("Calibration error", calibration, "The mean gap between stated probability and share right"),
        ("Log loss", number(metrics.log_loss), "Lower is better; it punishes sure mistakes"),
        ("Brier score", number(metrics.brier), "The squared error of the probabilities, from 0 to 2"),
    ]
    return Table(("Measure", "Value", "Meaning"), rows)


def _verdict_table(result: ClassifyResult) -> list[Block]:
    if result.verdicts is None:
        return []
    right = result.probabilities.argmax(axis=1) == result.label
    given = [(each, result.verdicts == each) for each in VERDICTS]
    rows = [
        (each, int(own.sum()), percent(own.mean()), percent(right[own].mean() if own.any() else None))
        for each, own in given
    ]
    caption = (
        "What identify would have said. 'identified' needs a probability of "
        f"{SURE_BY_MODEL} and a typical profile."
    )
    return [Table(("Verdict", "Rows", "Share", "Best match right"), rows, caption)]


def _recall(result: ClassifyResult) -> Table:
    counts, names = result.confusion, result.model.classes
    rows = []
    for at in np.flatnonzero(counts.sum(axis=1)):
        wrong = np.where(np.arange(len(names)) == at, 0, counts[at])
        given = counts[:, at].sum()
        shares = counts[at, at] / counts[at].sum(), counts[at, at] / given if given else None
        taken = f"{names[wrong.argmax()]} ({wrong.max()})" if wrong.any() else ""
        rows.append((names[at], int(counts[at].sum()), *map(percent, shares), taken))
    caption = (
        "Recall is the share of a class's rows that got its name; precision, the share of "
        "rows so named that were right."
    )
    return Table((result.model.target, "Rows", "Recall", "Precision", "Most often taken for"), rows, caption)


def _look_alikes(result: ClassifyResult) -> list[Block]:
    model, rows = result.model, []
    if not model.kit:
        return []
    for name, other, count, total in result.confused[:15]:
        rates = model.key.rates[[model.classes.index(name), model.classes.index(other)]]
        best = int(np.abs(rates[0] - rates[1]).argmax())
        test = (
            f"{model.encoding.inputs[best].name} ({percent(rates[0, best])} against "
            f"{percent(rates[1, best])} positive)"
        )
        rows.append((name, other, f"{count} of {total}", test))
    if not rows:
        return [Text("No taxon was taken for another in a fifth of its rows or more.")]
    caption = (
        "A fifth or more of the first taxon's rows were named as the second. Another kind of "
        "test would help most here."
    )
    return [Table(("Taxon", "Taken for", "Rows", "The test that differs most"), rows, caption)]


def _league(result: ClassifyResult) -> list[Block]:
    if not result.standings:
        return []
    members = result.model.members
    ranked = sorted(result.standings.items(), key=lambda each: each[1].log_loss)
    entries = [
        ("The blend", result.model.held_out.metrics, None),
        *(
            (CLASSIFIERS[name].title, each, sum(m.share for m in members if m.family == name))
            for name, each in ranked
        ),
    ]
    rows = [
        (title, f"{100 * each.accuracy:.1f}%", number(each.log_loss), percent(share))
        for title, each, share in entries
    ]
    blocks: list[Block] = [
        Table(
            ("Model", "Accuracy", "Log loss", "Share of the blend"),
            rows,
            "Each on the same held-out rows, and each calibrated.",
        )
    ]
    network, plain = (result.standings.get(name) for name in ("mlp", "logistic"))
    if network and plain and network.log_loss > 0.97 * plain.log_loss:
        blocks.append(Text("By itself, the network adds nothing to logistic regression here."))
    return blocks


def _descent(member: Member) -> list[Block]:
    if "curve" not in member.weights:
        return []
    epochs, errors = member.weights["curve"][1:].T
    goal = line([1, epochs.max(initial=1)], [PAPER_SSE] * 2, "The paper's last", GREY, "dot")
    axes = {"type": "log", "dtick": 1}
    chart = figure(
        [line(epochs, errors, "This network", BLUE), goal],
        "Epoch",
        "Sum of squared errors",
        x_axis=axes,
        y_axis=axes,
    )
    return [Chart(chart, f"{member.summary}. Both layers' weights are in the model file.")]


def _saved(model: Classifier) -> list[Section]:
    others = model.encoding.inputs[model.tests :]
    inputs: list[Block] = [inputs_table(Encoding(inputs=others))] if others else []
    members = Table(("Member", "Share"), [(each.summary, percent(each.share)) for each in model.members])
    return [
        Section("The falling error", [block for each in model.members for block in _descent(each)]),
        Section(
            "The key that was learnt", key_chart(model.key) if model.kit and model.held_out.groups else []
        ),
        Section("The saved model", [members, *inputs, *([Text(NOT_CLINICAL, "quiet")] if model.kit else [])]),
    ]


def _methods(model: Classifier, rows: int) -> Text:
    held = model.held_out
    undone = " Tests not done were skipped, and never taken as negative." if model.tests else ""
    judged = (
        f"Accuracy was measured by holding out whole {held.unit}s, {held.groups} in all. The members' log "
        "probabilities were blended with weights, and so a temperature, chosen anew on inner folds of each "
        "training part. The saved model was then refitted on all rows."
    )
    return Text(
        f"{model.target} ({len(model.classes)} classes) was modelled on {len(model.encoding.inputs)} inputs "
        f"from {rows} rows with {model.program.capitalize()} (model {model.model}, seed {model.seed}; data "
        f"SHA-256 {model.data_hash[:12]}).{undone} "
        + (judged if held.groups else "It was scored on its training rows.")
    )


def page(result: ClassifyResult) -> Page:
    model, specimens = result.model, result.specimens
    files = [Path(each).name for each in specimens.table.attrs.get("sources", ())]
    if model.held_out.groups:
        sections = [
            Section("Accuracy", [_metrics(model), *_verdict_table(result)]),
            Section("What the model has learnt", boundary_map(result)),
            Section("Which is taken for which", [*confusion_chart(result), _recall(result)]),
            Section("Taxa that these tests cannot tell apart", _look_alikes(result)),
            Section("Can the probabilities be trusted?", [reliability_chart(result)]),
            Section("Would a simpler model do?", _league(result)),
        ]
    else:
        names = np.array(model.classes)
        rows = [
            (names[true], names[each.argmax()], f"{each[true]:.4f}")
            for true, each in zip(result.label, result.probabilities, strict=True)
        ]
        table = Table((model.target, "Named as", "Probability of the right one"), rows[:200])
        sections = [Section("The training rows", [table])]
    closing = [
        Section("The data", [Bullets(result.notes)] if result.notes else []),
        Section("Methods", [_methods(model, len(specimens.table))]),
    ]
    subtitle = " · ".join([*files, f"{len(specimens.table)} rows", f"{len(model.classes)} classes"])
    return Page(
        f"Classifier of {model.target}",
        subtitle,
        [verdict(model, result)],
        [*sections, *_saved(model), *closing],
    )


def stored_page(model: Classifier) -> Page:
    """What a model file can tell without its data."""
    sections = [Section("Accuracy", [_metrics(model)]), *_saved(model)]
    return Page(f"Classifier of {model.target}", model.program, [verdict(model)], sections)
