"""Small ZIP, EPUB and DOCX files."""

import io
import zipfile

from corpus.formats.extraction import extract

WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
_SPACES = (
    'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math" '
    'xmlns:mc="http://schemas.openxmlformats.org/markup-compatibility/2006"'
)


def texts(data, name="fil"):
    return [
        each.text
        for each in extract(data.encode() if isinstance(data, str) else data, name).paragraphs
    ]


def zipped(members, method=zipfile.ZIP_DEFLATED):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", method) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def docx(body, namespace=WORD, **parts):
    parts["document"] = f"<w:body>{body}</w:body>"
    members = {
        f"word/{name}.xml": f'<w:{name} xmlns:w="{namespace}" {_SPACES}>{content}</w:{name}>'
        for name, content in parts.items()
    }
    return zipped({"[Content_Types].xml": "<Types/>", **members})


def run(text, settings=""):
    return f"<w:r><w:rPr>{settings}</w:rPr><w:t>{text}</w:t></w:r>"


def paragraph(*content, settings=""):
    runs = "".join(each if each.startswith("<") else run(each) for each in content)
    return f"<w:p><w:pPr>{settings}</w:pPr>{runs}</w:p>"


def epub(chapters, spine, metadata="", guide="", **others):
    """`chapters` gives each page's body by its name. The page named nav is the navigation."""
    items = "".join(
        f'<item id="{name}" href="t/{name.replace(" ", "%20")}.xhtml" '
        f'media-type="application/xhtml+xml" properties="{"nav" * (name == "nav")}"/>'
        for name in chapters
    )
    order = "".join(f'<itemref idref="{name}"/>' for name in spine)
    head = '<head><title/><link rel="stylesheet" href="../style.css"/></head>'
    return zipped(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<container><rootfile full-path="o/b.opf"/></container>',
            "o/b.opf": f'<package xmlns="http://www.idpf.org/2007/opf"><metadata>{metadata}'
            f"</metadata><manifest>{items}</manifest><spine>{order}</spine>"
            f"<guide>{guide}</guide></package>",
            **{
                f"o/t/{name}.xhtml": f'<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/'
                f'xhtml">{head}<body>{body}</body></html>'
                for name, body in chapters.items()
                if body is not None
            },
            **others,
        }
    )
