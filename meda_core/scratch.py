"""Temporary folders for users' text, which do not outlast a killed process for good."""

import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

_PREFIX, _CONTENT, _LOCK = "meda-", "scratch", ".lock"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """A private, empty folder. Those that dead processes left are deleted before and after."""
    with TemporaryDirectory(prefix=_PREFIX) as name, _locked(own := Path(name)):
        _sweep(own)
        # Only a folder with content is swept, so none is taken before its owner has locked it.
        (own / _CONTENT).mkdir()
        try:
            yield own / _CONTENT
        finally:
            shutil.rmtree(own / _CONTENT, ignore_errors=True)
            _sweep(own)


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Without `filelock`, which takes longer to load than a small file takes to read."""
    with (folder / _LOCK).open("wb") as lock:
        if sys.platform != "win32":
            import fcntl

            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        yield


def _sweep(own: Path) -> None:
    for folder in own.parent.glob(f"{_PREFIX}*") if sys.platform != "win32" else ():
        with suppress(OSError):  # Also a lock that is held.
            is_ours = folder.lstat().st_uid == own.stat().st_uid and not folder.is_symlink()
            if is_ours and {path.name for path in folder.iterdir()} == {_CONTENT, _LOCK}:
                with _locked(folder):
                    shutil.rmtree(folder / _CONTENT)
                shutil.rmtree(folder)
