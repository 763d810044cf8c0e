"""Compiled code is cached even where the installation cannot be written to."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import inoculum

SCRIPT = """
import numpy as np
from inoculum.engine import bfgs
search = bfgs.new_search(2)
bfgs.restart(search, np.ones(2, np.float32))
print(search.point.sum(), len(bfgs.restart.stats.cache_hits), bfgs.__file__)
"""


@pytest.fixture
def run(tmp_path):
    """Runs a kernel from a copy of the package, for a user whose home is tmp_path/home."""
    package, home = tmp_path / "site" / "inoculum", str(tmp_path / "home")
    shutil.copytree(Path(inoculum.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    # A file in the cache folder's place stops an administrator too, whom permissions would not.
    (package / "engine" / "__pycache__").touch()
    environment = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    environment |= {"PYTHONPATH": str(package.parent), "HOME": home, "XDG_CACHE_HOME": home}

    def run():
        printed = subprocess.check_output([sys.executable, "-c", SCRIPT], env=environment, text=True)
        total, hits, source = printed.strip().split(maxsplit=2)
        assert (total, Path(source).parents[1]) == ("2.0", package)
        return int(hits)

    return run


def test_a_read_only_installation_caches_in_the_users_folder(run):
    assert [run(), run()] == [0, 1]


def test_with_nowhere_to_cache_it_still_runs(run, tmp_path):
    (tmp_path / "home").touch()
    assert run() == 0
