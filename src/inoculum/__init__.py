"""Inoculum: from a lab's spreadsheet to a validated model, and on to a decision."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from inoculum.common.errors import InputError
from inoculum.common.version import __version__

if TYPE_CHECKING:
    from inoculum.api.curves import curves
    from inoculum.api.demo import demo
    from inoculum.api.design import design
    from inoculum.api.export import export
    from inoculum.api.fit import fit
    from inoculum.api.forecast import forecast
    from inoculum.api.identify import identify
    from inoculum.api.load import load
    from inoculum.api.predict import predict
    from inoculum.api.rank import rank
    from inoculum.api.read import read
    from inoculum.api.search import search
    from inoculum.api.simulate import simulate
    from inoculum.api.update import update

# Each function lives in the file of its name under api/, and loads when first used.
__all__ = [
    "InputError",
    "__version__",
    "curves",
    "demo",
    "design",
    "export",
    "fit",
    "forecast",
    "identify",
    "load",
    "predict",
    "rank",
    "read",
    "search",
    "simulate",
    "update",
]


def __getattr__(name: str) -> Any:
    if name in __all__:
        return getattr(import_module(f"inoculum.api.{name}"), name)
    raise AttributeError(f"module 'inoculum' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
