"""Telling a fault of the machine from one of the file. Messages read on from a file's name."""

import errno
from tempfile import gettempdir

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def shortage(error: OSError | MemoryError) -> str:
    if isinstance(error, MemoryError):
        return "needs more memory than meda can get. Split it, or allow more."
    if error.errno in _NO_ROOM:
        return f"needs more room in {gettempdir()}. Free some, or set TMPDIR to another folder."
    return f"could not be read: {error.strerror or error}."
