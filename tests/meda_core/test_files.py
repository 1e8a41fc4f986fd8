import pytest

from meda_core.errors import UserError
from meda_core.files import atomic_file, atomic_folder


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(KeyError), atomic_file(tmp_path / "a") as stream:
        stream.write(b"new")
        raise KeyError
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a": "old"}


def test_a_folder_is_replaced_whole_or_not_at_all(tmp_path):
    def names():
        return sorted(path.relative_to(tmp_path).as_posix() for path in tmp_path.rglob("*"))

    with atomic_folder(tmp_path / "out") as folder:
        (folder / "first").touch()
    with pytest.raises(KeyError), atomic_folder(tmp_path / "out") as folder:
        (folder / "second").touch()
        raise KeyError
    assert names() == ["out", "out/first"]
    with atomic_folder(tmp_path / "out") as folder:
        (folder / "third").touch()
    assert names() == ["out", "out/third"]


def test_a_second_writer_is_refused_and_does_not_disturb_the_first(tmp_path):
    with atomic_folder(tmp_path / "out") as folder:
        (folder / "first").touch()
        with pytest.raises(UserError, match="Another command"), atomic_folder(tmp_path / "out"):
            pass
    assert (tmp_path / "out/first").exists()


def test_a_private_folder_stays_private_and_the_current_one_is_refused(tmp_path, monkeypatch):
    (tmp_path / "out").mkdir(mode=0o700)
    with atomic_folder(tmp_path / "out"):
        pass
    assert (tmp_path / "out").stat().st_mode & 0o777 == 0o700
    monkeypatch.chdir(tmp_path / "out")
    with pytest.raises(UserError, match="is the current folder"), atomic_folder(tmp_path / "out"):
        pass


def test_the_old_folder_comes_back_if_the_swap_fails(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/first").touch()
    with pytest.raises(FileNotFoundError), atomic_folder(tmp_path / "out") as folder:
        folder.rmdir()
    assert (tmp_path / "out/first").exists()
