"""ZIP archives, unpacked a member at a time and within limits."""

import shutil
import stat
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from uuid import uuid4

from corpus.files.listing import File, is_litter
from corpus.formats.detection import packaged_format
from corpus.formats.shortage import shortage
from corpus.formats.zips import member_name, open_member, open_zip
from meda_core.errors import UserError, require
from meda_core.normal_form import normalise

MAX_DEPTH = 4
MAX_MEMBERS = 1_000_000
MAX_GROWTH = 200
"""Text packs to about a third, and tables to a twentieth. A bomb packs to a thousandth."""
ALWAYS_ALLOWED_BYTES = 256 * 2**20


@dataclass(slots=True)
class _Allowance:
    """What is left for an archive and all the archives inside it."""

    size: int
    members: int = MAX_MEMBERS


def is_archive(file: File) -> bool:
    return file.path.suffix.lower() == ".zip"


def unpack(archive: File, folder: Path) -> Iterator[tuple[File, float]]:
    """Each file in it or in an inner archive as a copy in `folder`, with its share of the whole.

    A member's name never becomes a path, so it cannot lead out of `folder`.
    """
    allowed = max(MAX_GROWTH * archive.path.stat().st_size, ALWAYS_ALLOWED_BYTES)
    return _unpack(archive, folder, _Allowance(allowed), 1)


def _unpack(
    archive: File, folder: Path, allowance: _Allowance, depth: int
) -> Iterator[tuple[File, float]]:
    with ExitStack() as stack:
        try:
            require(depth <= MAX_DEPTH, f"lies inside {MAX_DEPTH} archives. Unpack them first.")
            opened = stack.enter_context(open_zip(archive.path))
            members = _members(opened, allowance)
        except UserError as error:
            raise UserError(f"{archive.label} {error}") from error
        total = sum(member.compress_size for member in members.values()) or 1
        for name, member in members.items():
            # The copy keeps the ending, by which the readers of tables go.
            ending = "".join(Path(name).suffixes[-2:])[-16:].replace(":", "")
            copy = folder / f"{uuid4().hex}{ending}"
            file = File(copy, f"{archive.label}/{name}", f"{archive.name}/{name}")
            share = member.compress_size / total
            try:
                with open_member(opened, member) as stream, copy.open("wb") as target:
                    shutil.copyfileobj(stream, target)
            except UserError as error:
                file = replace(file, problem=f"{file.label} {error}")
            except OSError as error:
                file = replace(file, problem=f"{file.label} {shortage(error)}")
            if file.problem:
                copy.unlink(missing_ok=True)
            if file.problem or not is_archive(file):
                yield file, share
                continue
            try:
                for inner, part in _unpack(file, folder, allowance, depth + 1):
                    yield inner, share * part
                copy.unlink()
            except UserError as error:
                yield replace(file, problem=str(error)), share


def _members(opened: zipfile.ZipFile, allowance: _Allowance) -> dict[str, zipfile.ZipInfo]:
    """By name. No member yields more than its stated size, so a bomb is known unopened."""
    if found := packaged_format(opened):
        raise UserError(f"is one {found.upper()} document. Rename it to end in .{found}.")
    members, seen = {}, Counter[str]()
    for member in opened.infolist():
        path = normalise(member_name(member))
        parts = [part for part in path.split("/") if part not in ("", ".", "..")]
        is_link = stat.S_ISLNK(member.external_attr >> 16)
        if parts and not (path.endswith("/") or is_link or is_litter(parts)):
            name = "/".join(parts)
            seen[name] += 1
            members[name if seen[name] == 1 else f"({seen[name]})/{name}"] = member
    require(members, "holds no files.")
    size = sum(member.file_size for member in members.values())
    require(
        size <= allowance.size and len(members) <= allowance.members,
        f"unpacks to over {MAX_GROWTH} times its size, or to over {MAX_MEMBERS:,} files, "
        "as a ZIP bomb does. If you trust it, unpack it yourself.",
    )
    allowance.size -= size
    allowance.members -= len(members)
    return members
