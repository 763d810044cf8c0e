"""The data checks, in plain words."""

import numpy as np

from inoculum.report import charts
from inoculum.report.page import Block, Bullets, Chart, Table, Text, number, percent
from inoculum.workflows.checks.data import Absence, Checks, Dependence, Likeness, Normality
from inoculum.workflows.checks.effects import Effects

_ALIKE = 0.1  # the p-value above which two experiments cannot be told apart
_LISTED = 12


def _p(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.2g}"


def _normality(found: Normality, name: str) -> list[str]:
    test = f"(Shapiro-Wilk W = {found.w:.3f}, {_p(found.p)})"
    skewed = abs(found.skewness) > 0.5
    shape = (
        f"is skewed to the {'right' if found.skewness > 0 else 'left'}" if skewed else "is not bell-shaped"
    )
    said = f"{name} {shape if found.p < 0.05 else 'looks normally distributed'} {test}. "
    off = "are close to normal" if found.residuals_w > 0.98 else "are not normal"
    errors = off if found.residuals_p < 0.05 else "look normal"
    said += f"The held-out errors {errors} (W = {found.residuals_w:.3f}, {_p(found.residuals_p)})."
    if skewed and max(found.p, found.residuals_p) < 0.05 and 1 - found.transformed_w < (1 - found.w) / 2:
        said += (
            f" A Yeo-Johnson transform (power {found.power:.2f}) brings W to {found.transformed_w:.3f}. "
            "Keep --transform yeo-johnson only if it lowers the held-out error."
        )
    return [said]


def _parts(parts: tuple[Likeness, ...], name: str) -> list[str]:
    worst, unlike = (
        max(parts, key=lambda each: each.distance),
        sum(each.p < 0.05 / len(parts) for each in parts),
    )
    test = f"(Kolmogorov-Smirnov D up to {worst.distance:.2f}, {_p(worst.p)})"
    if not unlike:
        return [f"The training and test parts have like values of {name} {test}."]
    return [
        f"In {unlike} of {len(parts)} fold(s), the test part's {name} is spread differently from the "
        "training "
        f"part's {test}. The model was thus tested on new ground, as it will be in use."
    ]


def _experiments(pairs: tuple[Likeness, ...]) -> list[str]:
    alike = [
        f"{each.one} and {each.other} (D = {each.distance:.2f}, {_p(each.p)})"
        for each in pairs
        if each.p > _ALIKE
    ]
    if not alike:
        return [
            "Every experiment's values differ from every other's (Kolmogorov-Smirnov), so none is redundant."
        ]
    more = f"; and {len(alike) - 4} more pairs" if len(alike) > 4 else ""
    return [
        "These experiments gave values that cannot be told apart (Kolmogorov-Smirnov): "
        f"{'; '.join(alike[:4])}{more}. "
        "One of each pair adds nothing to the range of outcomes, though it still shows which settings "
        "give them."
    ]


def _inflation(factors: dict[str, float]) -> list[str]:
    high = [
        f"{name} ({number(each, 2) if each < np.inf else 'infinite'})"
        for name, each in factors.items()
        if each > 4
    ]
    if not high:
        return [
            f"The inputs vary independently enough (variance inflation at most {max(factors.values()):.1f})."
        ]
    return [
        "Some inputs move with others. Their variance inflation is above 4: "
        f"{', '.join(high[:8])}{', …' * (len(high) > 8)}. "
        "Predictions hold while they keep doing so, but their separate effects are unsure."
    ]


def _dependence(found: Dependence) -> list[str]:
    test = f"(Durbin-Watson {number(found.durbin_watson)}, autocorrelation {found.residuals[0]:.2f} at lag 1)"
    if abs(found.residuals[0]) < max(0.2, 2 / found.rows**0.5):
        return [f"One reading's error says little of the next one's {test}."]
    if found.residuals[0] < 0:
        return [f"Errors alternate from one reading to the next {test}."]
    return [
        f"Errors carry over from one reading to the next {test}. The rows hold less information than their "
        "number suggests, and a test on shuffled rows would flatter the model."
    ]


def _memory_chart(found: Dependence, name: str) -> Chart:
    lags = np.arange(len(found.target)) + 1
    chance = np.full(len(lags), 2 / found.rows**0.5)
    traces = [
        charts.band(lags, -chance, chance, "chance", charts.GREY),
        charts.line(lags, found.target, name, charts.ORANGE),
        charts.line(lags, found.residuals, "held-out errors"),
    ]
    return Chart(
        charts.figure(traces, "readings apart", "autocorrelation", 300),
        "How long readings stay alike.",
        False,
    )


def _absence_chart(absences: tuple[Absence, ...], name: str) -> Chart:
    shown = absences[:_LISTED]
    names = [each.experiment for each in shown]
    traces = [
        charts.bars(names, [each.left_out for each in shown], charts.ORANGE)
        | {"name": "left out", "showlegend": True},
        charts.bars(names, [each.included for each in shown]) | {"name": "trained on", "showlegend": True},
    ]
    caption = "What leaving out each experiment costs: the error on its rows, without it and with it."
    cut = f" The dearest {_LISTED} of {len(absences)}." * (len(absences) > _LISTED)
    return Chart(
        charts.figure(traces, f"RMSE of {name}", "", 300, y_axis=charts.LISTED), caption + cut, False
    )


def _absences(absences: tuple[Absence, ...]) -> list[str]:
    dearest, spare = (
        absences[0],
        [each.experiment for each in absences if each.left_out <= 1.1 * each.included],
    )
    said = (
        f"The experiment that is missed most is {dearest.experiment}: its error is "
        f"{number(dearest.left_out, 2)} "
        f"when it is left out, and {number(dearest.included, 2)} when it is trained on."
    )
    return [
        said + f" The others predict these about as well without them: {'; '.join(spare[-6:])}." * bool(spare)
    ]


def check_blocks(checks: Checks, name: str) -> list[Block]:
    findings = [
        *(_normality(checks.normality, name) if checks.normality else ()),
        *(_parts(checks.parts, name) if checks.parts else ()),
        *(_experiments(checks.experiments) if checks.experiments else ()),
        *(_inflation(checks.inflation) if checks.inflation else ()),
        *(_dependence(checks.dependence) if checks.dependence else ()),
        *(_absences(checks.absences) if checks.absences else ()),
    ]
    return [
        *([Bullets(findings)] if findings else ()),
        *([_memory_chart(checks.dependence, name)] if checks.dependence else ()),
        *([_absence_chart(checks.absences, name)] if checks.absences else ()),
    ]


def effect_blocks(effects: Effects | None, name: str) -> list[Block]:
    if effects is None:
        return []
    panels, blocks = [], list[Block]()
    for effect in effects.main:
        levels = [each if isinstance(each, str) else f"{each:.6g}" for each in effect.levels]
        trace = charts.line(levels, effect.means) | {"mode": "lines+markers"}
        panels.append(charts.Panel(effect.factor, [trace], {"type": "category", "nticks": 10}))
    if panels:
        y_range = charts.padded_range(*(each.means for each in effects.main))
        caption = f"Main effects: the mean measured {name} at each level."
        blocks += [Chart(each, caption) for each in charts.sheets(panels, "", name, y_range=y_range)]
    if not effects.anova:
        return [
            *blocks,
            Text("These runs cannot tell the factors' effects apart, so there is no ANOVA.", "quiet"),
        ]
    *terms, residual = effects.anova
    clear = [
        each.source
        for each in sorted(terms, key=lambda each: -each.share)
        if each.p is not None and each.p < 0.05
    ]
    if terms[0].p is None:
        said = "No scatter is left to test the effects against, so only shares are given. Add replicates."
    else:
        said = (
            f"Clear effects (p < 0.05), the largest first: {', '.join(clear)}."
            if clear
            else "No effect is clear at the 5% level."
        )
        said += f" With {residual.freedom} degree(s) of freedom for error, only large effects can show." * (
            residual.freedom < 5
        )
    rows = [
        (
            each.source,
            each.freedom,
            each.squares,
            percent(each.share),
            each.f,
            "<0.001" if each.p is not None and each.p < 0.001 else each.p,
        )
        for each in effects.anova
    ]
    caption = (
        f"ANOVA (type II) of {effects.runs} runs."
        + " Each run's rows were averaged first." * effects.averaged
    )
    return [
        Text(said),
        *blocks,
        Table(("Source", "Degrees of freedom", "Sum of squares", "Share", "F", "p"), rows, caption),
    ]
