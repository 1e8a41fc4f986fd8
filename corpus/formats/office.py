"""DOC, RTF and ODT, which LibreOffice converts to DOCX."""

import os
import re
import shutil
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

from corpus.formats.extracted import Extracted
from corpus.formats.extraction import seconds_for
from corpus.formats.package import Package
from corpus.formats.word.reader import read_docx
from corpus.formats.zips import BROKEN, ENCRYPTED
from meda_core.errors import UserError, require
from meda_core.scratch import scratch_folder

_PROGRAMS = ("soffice", "libreoffice", "/Applications/LibreOffice.app/Contents/MacOS/soffice")
_SAFEGUARDS = ("DisableMacrosExecution", "DisableActiveContent", "BlockUntrustedRefererLinks")
"""Without the last, LibreOffice fetches the pictures that a document links to."""
_TETHER = ["/bin/sh", "-c", 'exec 3<&0; (read _ <&3; kill -9 0) & exec "$@" </dev/null', "sh"]
"""Runs a command, and kills its group when its input closes, as it does however meda dies."""
_WORD_HEADER = re.compile(rb"(?:.{512})+?\xec\xa5.{9}(.)", re.DOTALL)
"""It starts a sector, and the lowest bit of its twelfth byte is set in an encrypted file."""


def read_doc(data: bytes) -> Extracted:
    header = _WORD_HEADER.match(data)
    require(not (header and header[1][0] & 1), ENCRYPTED)
    return read_docx(_convert(data, "doc", "MS Word 97"))


def read_rtf(data: bytes) -> Extracted:
    return read_docx(_convert(data, "rtf", "Rich Text Format"))


def read_odt(data: bytes) -> Extracted:
    require(b"encryption-data" not in Package(data).read("META-INF/manifest.xml"), ENCRYPTED)
    return read_docx(_convert(data, "odt", "writer8"))


def _convert(data: bytes, ending: str, import_filter: str) -> bytes:
    """With a new profile, so that neither the user's settings nor an open window have a say."""
    program = next(filter(None, map(shutil.which, _PROGRAMS)), None)
    if program is None:
        raise UserError(
            f"is in the {ending.upper()} format, which needs LibreOffice. "
            "Install that, with `soffice` on the PATH, or save the file as DOCX."
        )
    with scratch_folder() as folder:
        original, converted = folder / f"document.{ending}", folder / "document.docx"
        original.write_bytes(data)
        _write_profile(folder / "profile")
        command = [program, f"-env:UserInstallation={(folder / 'profile').as_uri()}", "--headless"]
        command += [f"--infilter={import_filter}", "--convert-to", "docx", original.name]
        _run(command, folder, seconds_for(len(data)))
        require(converted.exists(), f"{BROKEN} LibreOffice Writer could not open it.")
        return converted.read_bytes()


def _write_profile(folder: Path) -> None:
    items = "".join(
        '<item oor:path="/org.openoffice.Office.Common/Security/Scripting">'
        f'<prop oor:name="{name}"><value>true</value></prop></item>'
        for name in _SAFEGUARDS
    )
    (folder / "user").mkdir(parents=True)
    (folder / "user/registrymodifications.xcu").write_text(
        f'<oor:items xmlns:oor="http://openoffice.org/2001/registry">{items}</oor:items>'
    )


def _run(command: list[str], folder: Path, seconds: float) -> None:
    quiet, has_groups = subprocess.DEVNULL, hasattr(os, "killpg")
    environment = os.environ | {"TMPDIR": str(folder)}
    # `soffice` only starts the real program, so it gets a group that can be ended as one.
    with subprocess.Popen(
        _TETHER + command if has_groups else command, cwd=folder, env=environment,
        stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, start_new_session=True,
    ) as process:  # fmt: skip
        try:
            process.wait(seconds)
        except subprocess.TimeoutExpired:
            raise UserError(
                f"took LibreOffice over {seconds:.0f} seconds. Save it as DOCX."
            ) from None
        finally:
            if has_groups:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)
            process.kill()
