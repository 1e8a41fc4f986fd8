"""What a user can do when SQLite or PostgreSQL refuses."""

from meda_core.errors import UserError, first_line

_SPACE = "Free some disk space, and run the command again. What was stored is kept."
_RESTART = "Check the address and that the server is running, and run the command again."
_OTHER = "Give meda a database of its own with --db or MEDA_DB."
DAMAGED = "The file is damaged or cut short. Restore a backup, or copy it again with its -wal file."

# By the beginning of SQLite's name for the error, or of PostgreSQL's SQLSTATE.
_REMEDIES = {
    "SQLITE_FULL": _SPACE,
    "SQLITE_IOERR": "Check the disk, its free space and your quota, and run the command again.",
    "SQLITE_BUSY": "Another program is writing to it. Run the command again when that has ended.",
    "SQLITE_READONLY": "Make it and its -wal and -shm files writable, or work on a copy.",
    "SQLITE_CANTOPEN": "Check its permissions and the free disk space.",
    "SQLITE_CORRUPT": DAMAGED,
    "SQLITE_NOTADB": _OTHER,
    "08": _RESTART,
    "57P": _RESTART,
    "25006": "It is read-only. Connect to the primary server, as a user who may write.",
    "42501": "Connect as its owner, or have the owner grant you the schema and its tables.",
    "42P07": f"Another program's tables are in the way. {_OTHER}",
    "53100": _SPACE,
}


def failure(name: str, error: BaseException) -> UserError:
    """For the driver's `error`. Its further lines may quote the text that was being stored."""
    code = getattr(error, "sqlite_errorname", None) or getattr(error, "sqlstate", None)
    # psycopg has no code for a connection that was never made, or broke.
    remedies = (text for start, text in _REMEDIES.items() if (code or "08").startswith(start))
    remedy = next(remedies, "Check --db or MEDA_DB.")
    return UserError(f"Cannot use the database {name}: {first_line(error).rstrip('.')}. {remedy}")
