"""Writing that loses nothing: whole or not at all, and never over an input."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from uuid import uuid4

from inoculum.common.errors import InputError

PathLike = str | os.PathLike[str]


def refuse_inputs(path: PathLike, inputs: Iterable[PathLike]) -> None:
    """Stop if writing to `path` would replace one of the files that were read."""
    if Path(path).exists() and any(Path(each).exists() and Path(each).samefile(path) for each in inputs):
        raise InputError(f"'{path}' is one of the inputs and would be overwritten. Choose another --out.")


def write_files(contents: Mapping[Path, str | bytes], inputs: Iterable[PathLike] = ()) -> None:
    """Write files that belong together. None is replaced until all are safely on the disk."""
    inputs = list(inputs)
    for path in contents:
        refuse_inputs(path, inputs)
        # Replacing a folder would fail halfway, and replacing a device would break the computer.
        if path.exists() and not path.is_file():
            raise InputError(f"Could not write '{path}': it is a folder or a device. Choose another --out.")
    drafts = {path: path.parent / f".{uuid4().hex}.part" for path in contents}
    try:
        for path, content in contents.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            with drafts[path].open("wb") as draft:
                draft.write(content.encode() if isinstance(content, str) else content)
                draft.flush()
                os.fsync(draft.fileno())
        for path, draft_path in drafts.items():
            draft_path.replace(path)
    except OSError as error:
        raise InputError(f"Could not write '{path}': {error.strerror}. Choose another --out.") from error
    finally:
        for draft_path in drafts.values():
            if draft_path.exists():
                draft_path.unlink()


def write_file(path: PathLike, content: str | bytes, inputs: Iterable[PathLike] = ()) -> None:
    write_files({Path(path): content}, inputs)
