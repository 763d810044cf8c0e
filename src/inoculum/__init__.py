"""Inoculum: from a lab's spreadsheet to a validated model, and on to a decision."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from inoculum.common.errors import InputError
from inoculum.common.version import __version__

if TYPE_CHECKING:
    from inoculum.api.read import read

__all__ = ["InputError", "__version__", "read"]

# Each public function lives in the file of its name under api/, and loads when first used.
_FUNCTIONS = (
    *("curves", "demo", "design", "export", "fit", "forecast", "identify", "load"),
    *("predict", "rank", "read", "search", "simulate", "update"),
)


def __getattr__(name: str) -> Any:
    if name in _FUNCTIONS:
        return getattr(import_module(f"inoculum.api.{name}"), name)
    raise AttributeError(f"module 'inoculum' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
