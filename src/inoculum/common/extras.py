"""Optional libraries come through here, so that a missing one names its install command."""

from importlib import import_module
from importlib.util import find_spec
from types import ModuleType

from inoculum.common.errors import InputError

EXTRAS = {"app": ("shiny",), "cluster": ("distributed",), "deep": ("jax", "optax"), "onnx": ("onnx",)}


def installed(extra: str) -> bool:
    return all(find_spec(library) for library in EXTRAS[extra])


def require(extra: str, module: str) -> ModuleType:
    """Import `module`, which needs the libraries of `extra`."""
    if not installed(extra):
        raise InputError(
            f"This needs Inoculum's '{extra}' extra. In the folder that Inoculum was installed from, "
            f'run: pip install ".[{extra}]"'
        )
    return import_module(module)
