"""What a regression's validation means, in plain words."""

from collections.abc import Sequence

from inoculum.models.regression import Response, Validation
from inoculum.models.table import FAMILIES, family_class
from inoculum.report.page import Verdict, number, percent
from inoculum.tables.encoding import Encoding
from inoculum.workflows.outcome import Standing

YARDSTICKS = {"mean": "The mean of the training runs", "quadratic": "A plain quadratic"}
_FEWEST_FOR_A_FIRM_FIGURE = 4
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


def _lone_category(response: Response, encoding: Encoding | None) -> str | None:
    """The input, if a condition is just one level of it. Every held-out level is then an unseen one."""
    if encoding is None or response.validation.unit != "condition" or len(encoding.categories) != 1:
        return None
    varied = any(each.low < each.high for each in encoding.numeric.values() if each.name != encoding.time)
    return None if varied else encoding.categories[0][1].name


def _simpler(rmse: float, standings: Sequence[Standing]) -> list[str]:
    simple = (each for each in standings if each.family in FAMILIES and family_class(each.family).simple)
    best = next(simple, None)
    if best is None or best.rmse > 1.05 * rmse:
        return []
    how = "did better" if best.rmse < 0.8 * rmse else "is as good"
    return [f"A simpler model {how} here: --model {best.family} (error {number(best.rmse, 2)})."]


def _figures(validation: Validation) -> list[tuple[str, str]]:
    metrics = validation.metrics
    return [
        ("Held-out RMSE", number(metrics.rmse)),
        ("Held-out R²", number(metrics.r2, 2 if abs(metrics.r2 or 0.0) < 0.995 else 3)),
        (f"Within ±{metrics.tolerance:.2g}", percent(metrics.within_tolerance)),
        (f"Held-out {validation.unit}s", str(validation.groups)),
    ]


def verdict(
    response: Response, standings: Sequence[Standing] = (), encoding: Encoding | None = None
) -> Verdict:
    validation, name, category = response.validation, response.target.name, _lone_category(response, encoding)
    new = f"an untested {category}" if category else _NEW[validation.unit]
    expected = f"Expect an error of about {_error(response)} in {name} on {new}."
    groups = f"{validation.groups} held-out {validation.unit}{'s, each' if validation.groups > 1 else ','}"
    basis = [f"That is the RMSE on {groups} predicted by a model trained and chosen without it."]
    if category and encoding:
        basis.append(
            f"'{category}' is the only setting, so each was predicted as a typical one. For the error on a "
            f"repeat of a tested {category}, use --validation {'runs' if encoding.run else 'rows'}."
        )
    if rough := validation.groups < _FEWEST_FOR_A_FIRM_FIGURE:
        basis.append("With so few, the figure is rough.")
    optimism = [
        "This figure is optimistic: related rows were on both sides of the split."
    ] * validation.optimistic
    mean = f"guessing the mean (error {number(validation.mean_rmse, 2)})"
    # Two or three groups can prove nothing, however well they were predicted.
    if not validation.beats_mean and (validation.metrics.r2 or 0.0) <= 0.5:
        sentences = [
            expected,
            *basis,
            f"The model does not clearly beat {mean}. Do not rely on it.",
            *optimism,
        ]
        headline = f"No skill: these inputs do not predict {name} on {new}."
        return Verdict(headline, sentences, _figures(validation), "poor")
    unsure = "" if validation.beats_mean else ", though too few experiments agree to be sure of it"
    rivals = [*_against_quadratic(response), *_simpler(validation.metrics.rmse, standings)]
    sentences = [*basis, f"The model beats {mean}{unsure}.", *rivals, *optimism]
    return Verdict(
        expected, sentences, _figures(validation), "caution" if unsure or optimism or rough else "good"
    )
