"""Each growth or survival curve fitted by itself."""

from inoculum.workflows.curves.fitting import CurvesResult, fit_curves
from inoculum.workflows.curves.plate import CurvesRequest

__all__ = ["CurvesRequest", "CurvesResult", "fit_curves"]
