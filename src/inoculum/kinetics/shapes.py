"""The primary models by name, with what is needed to fit each."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from inoculum.common.errors import unknown
from inoculum.kinetics import primary
from inoculum.kinetics.primary import Value

# Baranyi's corners are about one unit wide, which means something only for logs. A plain size, such as a
# diameter, is stretched to this range first, so that millimetres and centimetres give the same curve.
PLAIN_RANGE = 25.0


@dataclass(frozen=True)
class Shape:
    name: str
    curve: Callable[..., Value]
    parameters: tuple[str, ...]  # as `curve` takes them after the time
    direction: int  # 1 for growth, -1 for death
    open_ended: bool = False  # still a curve once its plateau or tail is taken away

    def among(self, *names: str) -> str | None:
        return next((name for name in names if name in self.parameters), None)

    @property
    def end(self) -> str | None:
        """The level at which the curve comes to rest."""
        return self.among("ymax", "y_res")

    @property
    def wait(self) -> str | None:
        return self.among("lag", "shoulder")

    @property
    def pace(self) -> str:
        return self.among("mu_max", "k_max") or "delta"

    @property
    def rate(self) -> str:
        return "mu_max" if self.direction > 0 else "k_max"

    @property
    def bend(self) -> str | None:
        """What shapes the curve's beginning, whatever its rate: h0, which is rate × lag, or Mafart's p."""
        return "h0" if self.wait else self.among("p")

    def after(self, work: Value, bend: Value, start: Value, end: Value) -> Value:
        """The level after some rate × time. Every model keeps its form when time is rescaled."""
        end = start + self.direction * np.clip(self.direction * (end - start), 0.02, primary.OUT_OF_REACH)
        given = {
            "y0": start,
            self.end: end,
            self.pace: 1.0,
            self.wait: bend,
            "delta": primary.LN10,
            "p": bend,
        }
        return self.curve(work, *(given[name] for name in self.parameters))


_GROWTH = ("y0", "ymax", "mu_max", "lag")
SHAPES = {
    shape.name: shape
    for shape in (
        Shape("baranyi", primary.baranyi, _GROWTH, 1, open_ended=True),
        Shape("gompertz", primary.gompertz, _GROWTH, 1),
        Shape("logistic", primary.logistic, _GROWTH, 1),
        Shape("buchanan", primary.buchanan, _GROWTH, 1, open_ended=True),
        Shape("log-linear", primary.log_linear, ("y0", "k_max"), -1),
        Shape("mafart", primary.mafart, ("y0", "delta", "p"), -1),
        Shape("geeraerd", primary.geeraerd, ("y0", "y_res", "k_max", "shoulder"), -1, open_ended=True),
    )
}


def find_shape(name: str) -> Shape:
    key = name.strip().casefold().replace("_", "-")
    if key not in SHAPES:
        raise unknown("curve model", name, ["auto", *SHAPES])
    return SHAPES[key]
