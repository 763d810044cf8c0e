"""A call of a public function, spelt as the command that does the same."""

import shlex
from collections.abc import Mapping, Sequence
from typing import Any


def _words(value: Any) -> list[str]:
    if isinstance(value, range):
        return [f"{value.start}:{value.stop - 1}"]
    if isinstance(value, list | tuple):
        return [str(each) for each in value]
    return [f"{value:.15g}" if isinstance(value, float) else str(value)]


def command_line(command: str, files: Sequence[str], options: Mapping[str, Any]) -> str:
    """A mapping becomes a repeated option: factors={"T": [1, 2]} is --factor T=1,2."""
    words = ["inoculum", command, *files]
    for name, value in options.items():
        option = "--" + name.replace("_", "-")
        if isinstance(value, Mapping):
            option = option.removesuffix("s")
            for key, each in value.items():
                words += [option, f"{key}={(':' if isinstance(each, tuple) else ',').join(_words(each))}"]
        elif value is True:
            words.append(option)
        elif value is not None and value is not False and _words(value):
            dashed = any(word.startswith("-") for word in _words(value))
            words += [f"{option}={word}" for word in _words(value)] if dashed else [option, *_words(value)]
    return shlex.join(words)
