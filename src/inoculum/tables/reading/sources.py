"""The bytes of a file, a pipe or standard input."""

import os
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from inoculum.common.errors import InputError
from inoculum.common.files import PathLike
from inoculum.tables.reading.limits import MOST_BYTES, check_bytes

Source = PathLike | IO[bytes]


@dataclass(frozen=True)
class File:
    """`name` is for messages. `paths` holds the file's path, if it has one, so that nothing overwrites it."""

    content: bytes
    name: str = "The input"
    paths: list[str] = field(default_factory=list)


def load(source: Source) -> File:
    if not isinstance(source, str | os.PathLike):
        return _streamed(source)
    if str(source) == "-":
        return _streamed(sys.stdin.buffer)
    path, name = Path(source).expanduser(), f"'{source}'"
    try:
        check_bytes(path.stat().st_size, name)
        if path.is_file():
            return File(path.read_bytes(), name, [str(path.resolve())])
        with path.open("rb") as pipe:
            return _streamed(pipe)
    except OSError as error:
        raise InputError(
            f"Could not read {name}: {error.strerror}. Check the file's name and folder."
        ) from error


def _streamed(stream: IO[bytes] | IO[str]) -> File:
    content = stream.read(MOST_BYTES + 1)
    check_bytes(len(content), "The input")
    return File(content.encode() if isinstance(content, str) else content)
