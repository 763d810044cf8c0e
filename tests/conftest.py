import os
import shutil
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

from inoculum.cli.main import main

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


def absent(reason):
    """Skip for want of something outside the project, except in CI, which must have it all."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def shared():
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        absent("the real data in ../shared are absent")
    return folder


@pytest.fixture(scope="session")
def program():
    """program("chromium") is that program's path."""
    return lambda name: shutil.which(name) or absent(f"{name} is not installed")


@pytest.fixture
def command(capsys):
    """command("fit", path, ...) runs the command line and gives its code, out and err."""

    def run(*arguments):
        code = 0
        try:
            main([str(each) for each in arguments])
        except SystemExit as stop:
            code = stop.code
        out, err = capsys.readouterr()
        return SimpleNamespace(code=code, out=out, err=err)

    return run
