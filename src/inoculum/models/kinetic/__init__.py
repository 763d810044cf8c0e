"""Kinetic families: primary and secondary models in one step, and secondary models for tables of rates."""

from inoculum.models.kinetic.curves import (
    Baranyi,
    Buchanan,
    Geeraerd,
    Gompertz,
    Kinetic,
    Logistic,
    LogLinear,
    Mafart,
)
from inoculum.models.kinetic.rates import Bigelow, Cardinal, Gamma, Ratkowsky

__all__ = [
    "Baranyi",
    "Bigelow",
    "Buchanan",
    "Cardinal",
    "Gamma",
    "Geeraerd",
    "Gompertz",
    "Kinetic",
    "LogLinear",
    "Logistic",
    "Mafart",
    "Ratkowsky",
]
