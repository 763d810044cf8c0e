"""The report of a regression."""

from collections.abc import Sequence
from pathlib import Path

from inoculum.models.regression import Regression, Response
from inoculum.report.checks import check_blocks, effect_blocks
from inoculum.report.explanation import explanation_blocks
from inoculum.report.held_out import agreement, held_out_curves, league, metrics_table
from inoculum.report.page import Block, Bullets, Page, Section, Table, Text, percent
from inoculum.report.rivals import repeat_blocks, shuffled_blocks, with_shuffled
from inoculum.report.verdict import verdict
from inoculum.tables.encoding import Category, Encoding
from inoculum.workflows.outcome import Evidence, FitResult

_UNITS = {
    "condition": "whole conditions (each with all its runs and replicates)",
    "run": "whole runs",
    "row": "single rows",
    "period": "later stretches of time, each predicted from the time before it",
}


def inputs_table(encoding: Encoding) -> Table:
    rows = [
        (each.name, "category", ", ".join(each.levels[:12]) + (", …" if len(each.levels) > 12 else ""))
        if isinstance(each, Category)
        else (
            each.title,
            ("time" if each.name == encoding.time else "number")
            + (", on a log scale" if each.log_offset else ""),
            f"from {each.low:g} to {each.high:g} {each.unit or ''}",
        )
        for each in encoding.inputs
    ]
    return Table(
        ("Input", "Used as", "Tested range"), rows, "Predictions beyond these are marked outside_range."
    )


def _members(response: Response) -> list[Block]:
    blocks: list[Block] = [
        Table(("Member", "Share"), [(each.summary, percent(each.share)) for each in response.members])
    ]
    for member in response.members:
        if member.parameters and member.share > 0.25:
            rows = [(each.name, each.value, each.error, each.unit or "") for each in member.parameters]
            blocks.append(
                Table(("Parameter", "Estimate", "Standard error", "Unit"), rows, f"Of the {member.summary}.")
            )
    return blocks


def _methods(result: FitResult, evidence: Evidence, training: str) -> Text:
    model, response = result.model, evidence.response
    validation, folds = response.validation, evidence.held_out["fold"].nunique()
    interval = (
        "with so few groups they rest on Student's t, and are approximate"
        if response.interval.approximate
        else "each group has equal weight (Lee, Barber and Willett, arXiv 2306.06342)"
    )
    return Text(
        f"{response.target.title} (scale: {response.target.scale}) was modelled on "
        f"{', '.join(each.title for each in model.encoding.inputs)} from "
        f"{response.training.count.sum():.0f} rows "
        f"with {model.program.capitalize()} (model {model.model}, seed {model.seed}; data SHA-256 "
        f"{model.data_hash[:12]}). "
        "Numeric inputs were scaled to [−1, 1] and categories given an indicator for each level. "
        f"The error was measured by holding out {_UNITS[validation.unit]}: {validation.groups} in "
        f"{folds} fold(s). "
        f"{training} The 90% intervals come from the held-out residuals, scaled by the members' "
        "disagreement, "
        f"the curve's steepness and the distance from the tested conditions; {interval}."
    )


NESTED = (
    "Scaling, settings and blend were chosen anew inside each training part, on inner folds, so no held-out "
    "row took part in any choice. The saved model was then refitted on all rows."
)


def page(result: FitResult, extra: Sequence[Section] = (), training: str = NESTED) -> Page:
    """`extra` sections follow the evidence, and `training` tells the methods how the model was chosen."""
    study, sections = result.study, []
    for evidence, checks in zip(result.evidence, result.checks, strict=True):
        response = evidence.response
        of = f": {response.target.name}" if len(result.evidence) > 1 else ""
        accuracy = [
            *agreement(evidence.held_out, response.target.title),
            metrics_table(response.validation.metrics),
            *shuffled_blocks(evidence),
        ]
        sections += [
            Section(f"Predictions for held-out experiments{of}", held_out_curves(study, evidence)),
            Section(f"Accuracy{of}", accuracy),
            Section(f"Would a simpler model do?{of.replace(':', '', 1)}", league(evidence)),
            Section(f"Other sizes and repeated fits{of}", repeat_blocks(evidence)),
            Section(f"Main effects and ANOVA{of}", effect_blocks(checks.effects, response.target.title)),
            Section(f"What the model has learnt{of}", explanation_blocks(study, evidence)),
            Section(f"Data checks{of}", check_blocks(checks, response.target.title)),
            Section(f"The saved model{of}", _members(response)),
        ]
    data: list[Block] = [inputs_table(study.encoding), *([Bullets(study.notes)] if study.notes else [])]
    methods = [_methods(result, each, training) for each in result.evidence]
    files = [Path(each).name for each in study.table.attrs.get("sources", ())]
    runs = f"{len(set(study.runs))} {'runs' if study.encoding.run else 'conditions'}"
    return Page(
        _title(result.model),
        " · ".join([*files, f"{len(study.table)} rows", *([] if study.encoding.series else [runs])]),
        [
            with_shuffled(verdict(each.response, each.standings, study.encoding), each)
            for each in result.evidence
        ],
        [*sections, *extra, Section("The data", data), Section("Methods", methods)],
    )


def _title(model: Regression) -> str:
    return "Model of " + ", ".join(each.target.name for each in model.responses)


def stored_page(model: Regression) -> Page:
    """What a model file can tell without its data."""
    sections = [
        Section(each.target.name, [metrics_table(each.validation.metrics), *_members(each)])
        for each in model.responses
    ]
    verdicts = [verdict(each, encoding=model.encoding) for each in model.responses]
    return Page(
        _title(model), model.program, verdicts, [*sections, Section("Inputs", [inputs_table(model.encoding)])]
    )
