"""Who competes, for a --model."""

from collections.abc import Mapping
from typing import Any

from inoculum.common.errors import InputError
from inoculum.models.family import with_settings
from inoculum.models.samples import Samples
from inoculum.models.table import FAMILIES, family_class
from inoculum.validation.regression import Contest


def contest_for(model: str, settings: Mapping[str, Any], samples: Samples) -> Contest:
    if model != "auto":
        family = family_class(model)
        # With no candidates the family does not apply, and its own `train` says why.
        candidates = [
            with_settings(each, settings, model) for each in family.choices(samples, settings) or [family()]
        ]
        return Contest(list(dict.fromkeys(candidates)))
    if settings:
        option = "--" + next(iter(settings)).replace("_", "-")
        raise InputError(
            f"{option} is no option of `fit` with the auto model, which chooses its own settings. "
            "Check its spelling, or name the family that it belongs to with --model."
        )
    families = [family_class(name) for name, entry in FAMILIES.items() if entry.in_auto]
    offered = [pair for family in families for pair in family.for_blend(samples)]
    return Contest([each for each, _ in offered], [prior for _, prior in offered])
