"""Training on a Yeo-Johnson transform of the target, whose power each training part finds for itself."""

from dataclasses import replace
from typing import Any

import numpy as np

from inoculum.common.arrays import Floats
from inoculum.common.errors import InputError, unknown
from inoculum.models.family import Family, with_settings
from inoculum.models.member import Member
from inoculum.models.samples import Samples
from inoculum.models.table import family_class
from inoculum.models.tracing import trace
from inoculum.validation.regression import Contest, Trainer, train_plainly

YEO_JOHNSON = "yeo-johnson"


def yeo_johnson(y: Floats, power: float) -> Floats:
    """The power is neither 0 nor 2 exactly."""
    own = np.where(y >= 0, power, 2 - power)
    return np.asarray(np.sign(y) * np.expm1(own * np.log1p(np.abs(y))) / own)


def _restored(z: Any, power: float) -> Any:
    """It can be traced."""
    above, below = np.maximum(z, 0.0), np.maximum(-z, 0.0)
    return np.expm1(np.log1p(power * above) / power) - np.expm1(np.log1p((2 - power) * below) / (2 - power))


def best_power(y: Floats) -> float:
    """By maximum likelihood, from −2 to 4."""
    stretch, best = np.mean(np.sign(y) * np.log1p(np.abs(y))), 1.0
    for reach in (2.75, 0.25, 0.025):
        powers = best + np.linspace(-reach, reach, 12) + 1e-4  # which never meets 0 or 2
        with np.errstate(all="ignore"):
            spreads = np.array([yeo_johnson(y, each).std() for each in powers])
            # A power that squeezes the values into rounding error has no likelihood.
            likelihoods = np.where(spreads > 1e-10, (powers - 1) * stretch - np.log(spreads), -np.inf)
        best = (
            float(powers[np.nan_to_num(likelihoods, nan=-np.inf).argmax()])
            if (spreads > 1e-10).any()
            else best
        )
    return best


def train_transformed(family: Family, samples: Samples, seed: int, start: Member | None) -> Member:
    """The member predicts in the target's own units. It starts afresh, since the power may have moved."""
    y, power = samples.y, best_power(samples.y)
    slopes = (1 + np.abs(y)) ** (np.sign(y) * (power - 1))
    target = samples.target.model_copy(update={"scale": "linear", "floor": None, "ceiling": None})
    changed = replace(samples, target=target, y=yeo_johnson(y, power), scatter=samples.scatter * slopes**2)
    member = family.train(changed, seed)
    # The inverse has a pole, which predictions are kept from.
    low, high = yeo_johnson(np.array([y.min() - np.ptp(y), y.max() + np.ptp(y)]), power)
    update = {
        "formula": trace(
            lambda raw: _restored(np.clip(member.formula(raw), low, high), power), samples.encoding.width
        ),
        "summary": f"{member.summary}, on the Yeo-Johnson scale of power {power:.2f}",
        "settings": member.settings | {"transform": YEO_JOHNSON},
        "parameters": (),
    }
    return member.model_copy(update=update)


def transformed(contest: Contest, transform: str | None) -> Contest:
    """Kinetic laws hold on the target's own scale, so they sit out."""
    name = "-".join(str(transform).casefold().replace("_", " ").split())
    if name == "none":
        return contest
    if name != YEO_JOHNSON:
        raise unknown("transform", transform, ["none", YEO_JOHNSON])
    kept = [place for place, each in enumerate(contest.candidates) if each.general]
    if not kept:
        raise InputError("This model is a law for the target's own scale. Leave out --transform, or --model.")
    priors = contest.priors and [contest.priors[place] for place in kept]
    return replace(
        contest,
        candidates=[contest.candidates[place] for place in kept],
        priors=priors,
        train=train_transformed,
    )


def as_trained(member: Member) -> tuple[Family, Trainer]:
    """What made a member, to train it again in the same way."""
    settings = {name: value for name, value in member.settings.items() if name != "transform"}
    family = with_settings(family_class(member.family)(), settings, member.family)
    return family, train_transformed if "transform" in member.settings else train_plainly
