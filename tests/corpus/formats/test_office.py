import http.server
import os
import shutil
import threading

import pytest

from corpus.formats import office
from corpus.formats.extraction import extract
from meda_core.errors import UserError
from tests.corpus.formats.packages import texts, zipped

RTF = rb"{\rtf1\ansi\ansicpg1252 S\'e5r: 10{\super 9}/l\par Giv 5 mg\par}"
needs_office = pytest.mark.skipif(
    not (shutil.which("soffice") or os.environ.get("CI")), reason="LibreOffice is not installed"
)


def odt(body, manifest=""):
    kind = "application/vnd.oasis.opendocument.text"
    spaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{path}:1.0"'
        for name, path in {
            "office": "office",
            "text": "text",
            "draw": "drawing",
            "manifest": "manifest",
        }.items()
    )
    return zipped(
        {
            "mimetype": kind,
            "META-INF/manifest.xml": f"<manifest:manifest {spaces}>{manifest}<manifest:file-entry "
            f'manifest:full-path="/" manifest:media-type="{kind}"/><manifest:file-entry '
            'manifest:full-path="content.xml" manifest:media-type="text/xml"/></manifest:manifest>',
            "content.xml": f'<office:document-content {spaces} xmlns:xlink="http://www.w3.org/1999/'
            f'xlink"><office:body><office:text>{body}</office:text></office:body>'
            "</office:document-content>",
        }
    )


@pytest.fixture
def server():
    """Its address, and the paths that it is asked for."""
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def send_error(self, *_):
            asked.append(self.path)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever).start()
        yield f"http://127.0.0.1:{running.server_port}", asked
        running.shutdown()


@needs_office
def test_rtf_is_read_like_docx_and_its_linked_picture_is_not_fetched(server):
    address, asked = server
    link = rf'{{\field{{\*\fldinst INCLUDEPICTURE "{address}/a.png" \\d}}{{\fldrslt}}}}}}'
    assert texts(RTF[:-1] + link.encode(), "a.doc") == ["Sår: 10⁹/l", "Giv 5 mg"]
    assert asked == []


@needs_office
def test_links_in_odt_are_not_followed(tmp_path, server):
    address, asked = server
    (tmp_path / "secret.txt").write_text("hemmelig")
    sections = "".join(
        f'<text:section text:name="s{n}"><text:section-source xlink:href="{link}"/>'
        "<text:p>Gemt</text:p></text:section>"
        for n, link in enumerate([(tmp_path / "secret.txt").as_uri(), f"{address}/a.txt"])
    )
    picture = (
        f'<text:p><draw:frame><draw:image xlink:href="{address}/a.png"/></draw:frame></text:p>'
    )
    assert texts(odt(sections + picture)) == ["Gemt", "Gemt"]
    assert asked == []


@needs_office
def test_a_real_doc_file_is_read(real_data):
    assert texts((real_data / "documents/en_raw_text.doc").read_bytes())[0].startswith("I love")


def test_an_encrypted_odt_file_is_named():
    with pytest.raises(UserError, match="is encrypted"):
        extract(odt("", "<manifest:encryption-data/>"), "a.odt")


def test_without_libreoffice_the_message_says_so(monkeypatch):
    monkeypatch.setattr(office, "_PROGRAMS", ())
    with pytest.raises(UserError, match=r"^a\.rtf is in the RTF format, which needs LibreOffice"):
        extract(RTF, "a.rtf")


def test_a_conversion_that_hangs_is_ended(monkeypatch, tmp_path):
    (tmp_path / "soffice").write_text("#!/bin/sh\nsleep 600\n")
    (tmp_path / "soffice").chmod(0o700)
    monkeypatch.setenv("PATH", str(tmp_path), prepend=os.pathsep)
    monkeypatch.setattr(office, "seconds_for", lambda _: 0.1)
    with pytest.raises(UserError, match="took LibreOffice over"):
        extract(RTF, "a.rtf")
