"""What a regression's validation means, in plain words."""

from collections.abc import Sequence

from inoculum.models.regression import Response
from inoculum.models.table import FAMILIES, family_class
from inoculum.report.page import Verdict, number, percent
from inoculum.workflows.outcome import Standing

YARDSTICKS = {"mean": "The mean of the training runs", "quadratic": "A plain quadratic"}
_NEW = {"condition": "a new experiment", "run": "a new run", "row": "another row", "period": "later readings"}


def family_title(name: str) -> str:
    return YARDSTICKS[name] if name in YARDSTICKS else FAMILIES[name].title if name in FAMILIES else name


def _error(response: Response) -> str:
    target, rmse = response.target, response.validation.metrics.rmse
    if target.log10_per_unit:
        base = "ln" if target.scale == "ln" else "log10"
        return (
            f"{number(rmse, 2)} {base} (a factor of {number(10 ** min(rmse * target.log10_per_unit, 99), 2)})"
        )
    return f"{number(rmse, 2)} {target.unit or ''}".strip()


def _against_quadratic(response: Response) -> list[str]:
    validation = response.validation
    if validation.quadratic_rmse is None:
        return []
    theirs = f"(error {number(validation.quadratic_rmse, 2)})"
    if validation.beats_quadratic:
        return [f"It beats a plain quadratic {theirs}."]
    if validation.quadratic_rmse < 0.95 * validation.metrics.rmse:
        return [f"A plain quadratic does better {theirs}: try --model polynomial."]
    if validation.quadratic_rmse > 1.15 * validation.metrics.rmse:
        return [
            f"It is ahead of a plain quadratic {theirs}, but too few experiments agree to be sure of that."
        ]
    return [f"A plain quadratic is about as good {theirs}."]


def verdict(response: Response, standings: Sequence[Standing] = ()) -> Verdict:
    validation, name = response.validation, response.target.name
    metrics, mean = validation.metrics, f"(error {number(validation.mean_rmse, 2)})"
    groups = f"{validation.groups} held-out {validation.unit}{'s' * (validation.groups > 1)}"
    sentences = [
        f"That is the RMSE on {groups}, each predicted by a model that was trained and chosen without it."
    ]
    headline = f"Expect an error of about {_error(response)} in {name} on {_NEW[validation.unit]}."
    # Two or three groups can prove nothing, however well they were predicted.
    promising = not validation.beats_mean and (metrics.r2 or 0.0) > 0.5
    if validation.beats_mean or promising:
        unsure = ", though too few experiments agree to be sure of it" if promising else ""
        sentences += [f"The model beats guessing the mean {mean}{unsure}.", *_against_quadratic(response)]
        simple = [each for each in standings if each.family in FAMILIES and family_class(each.family).simple]
        sentences += [
            f"A simpler model is as good here: --model {each.family} (error {number(each.rmse, 2)})."
            for each in simple[:1]
            if each.rmse <= 1.05 * metrics.rmse
        ]
    else:
        sentences = [
            headline,
            *sentences,
            f"The model does not clearly beat guessing the mean {mean}. Do not rely on it.",
        ]
        headline = f"No skill: these inputs do not predict {name} on {_NEW[validation.unit]}."
    if validation.optimistic:
        sentences.append("This figure is optimistic: related rows were on both sides of the split.")
    figures = [
        ("Held-out RMSE", number(metrics.rmse)),
        ("Held-out R²", number(metrics.r2, 2) if abs(metrics.r2 or 0.0) < 0.995 else number(metrics.r2)),
        (f"Within ±{metrics.tolerance:.2g}", percent(metrics.within_tolerance)),
        (f"Held-out {validation.unit}s", str(validation.groups)),
    ]
    if not (validation.beats_mean or promising):
        return Verdict(headline, sentences, figures, "poor")
    return Verdict(headline, sentences, figures, "caution" if promising or validation.optimistic else "good")
