"""A fitted kinetic model under changing conditions."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from inoculum.common.arrays import Floats
from inoculum.kinetics.shapes import SHAPES, Shape
from inoculum.models.formula import Formula
from inoculum.models.regression import Response


@dataclass(frozen=True)
class Dynamics:
    shape: Shape
    formula: Formula
    gain: float  # from the modelled target to the primary model's units
    optical: bool

    @classmethod
    def of(cls, response: Response) -> Self | None:
        """None unless the model is one kinetic curve, which keeps its gain under its primary model's name."""
        member, *others = response.members
        shape = next((SHAPES[name] for name in member.weights if name in SHAPES), None)
        if (
            others
            or shape is None
            or not {shape.rate, shape.bend, shape.end, "y0"} <= {*member.formula.outputs, None}
        ):
            return None
        return cls(
            shape, member.formula, float(member.weights[shape.name].sum()), response.target.scale == "od"
        )

    def follow(self, raw: Floats, steps: Floats, start: float | None) -> Floats:
        """The modelled target before the first step and after each. A row of `raw` holds for each step.

        The differential equations depend on the conditions through the rate alone, so their exact solution is
        the curve at the work done so far, the integral of the rate. For Mafart's model that is (∫dt/delta)^p.
        Where the fit lets a lag's work or a plateau vary too, each step adds what its own curve would.
        """
        shape, sign = self.shape, self.shape.direction
        rate, bend, end = (
            self.formula(raw, name)[:, 0] if name else 0.0 for name in (shape.rate, shape.bend, shape.end)
        )
        y0, work = float(self.formula(raw[:1], "y0")[0, 0]), np.r_[0.0, np.cumsum(rate * steps)]
        first = float(np.ravel(shape.after(work[0], bend, y0, end))[0])
        if start is not None:
            shift = (np.log(start) if self.optical else start * self.gain) - first
            # A plateau belongs to the medium, but a resistant tail is a share of the inoculum.
            y0, first, end = y0 + shift, first + shift, end + shift * (sign < 0)
        changes = shape.after(work[1:], bend, y0, end) - shape.after(work[:-1], bend, y0, end)
        levels = first + np.r_[0.0, np.cumsum(changes)]
        if shape.end:
            levels = sign * np.minimum(sign * levels, max(np.max(sign * end), sign * first))
        return np.asarray(np.exp(levels) if self.optical else levels / self.gain)
