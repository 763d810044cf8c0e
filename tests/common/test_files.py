import errno
import os

import pytest

from inoculum import InputError
from inoculum.common.files import write_file, write_files


@pytest.mark.parametrize(
    ("mishap", "raised"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), InputError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_write_cut_short_leaves_the_old_files_and_nothing_else(tmp_path, monkeypatch, mishap, raised):
    paths, synced = [tmp_path / "model.json", tmp_path / "report.html"], []
    write_files(dict.fromkeys(paths, "old"))

    def fail_on_the_second(file):
        synced.append(file)
        if len(synced) == 2:
            raise mishap

    monkeypatch.setattr(os, "fsync", fail_on_the_second)
    with pytest.raises(raised):
        write_files(dict.fromkeys(paths, "new"))
    assert {path: path.read_text() for path in tmp_path.iterdir()} == dict.fromkeys(paths, "old")


def test_an_input_is_recognised_under_another_spelling(tmp_path):
    (tmp_path / "data.csv").write_text("mine")
    (tmp_path / "sub").mkdir()
    with pytest.raises(InputError, match="inputs"):
        write_file(tmp_path / "sub" / ".." / "data.csv", "lost", [tmp_path / "data.csv"])


def test_a_file_in_place_of_the_folder_is_one_message(tmp_path):
    (tmp_path / "result").write_text("mine")
    with pytest.raises(InputError, match="Could not write"):
        write_file(tmp_path / "result" / "model.json", "new")
