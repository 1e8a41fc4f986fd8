"""Small PDFs with everything placed by the test. Heights are from the top of an A4 page."""

import io
import random

from reportlab.lib.utils import simpleSplit
from reportlab.pdfbase.pdfmetrics import stringWidth
from reportlab.pdfgen.canvas import Canvas

from corpus.formats.pdf.reader import read_pdf

WIDTH, HEIGHT = 595, 842
FONT, BOLD = "Helvetica", "Helvetica-Bold"
WORDS = [
    *("patienten", "bør", "følges", "tæt", "under", "behandlingen", "med", "høje", "doser", "af"),
    *("insulin", "og", "lægen", "måler", "blodtryk", "ved", "hver", "kontrol", "i", "ambulatoriet"),
]


def prose(seed, words=40):
    """A sentence that is the same for the same seed."""
    return " ".join(random.Random(seed).choices(WORDS, k=words)).capitalize() + "."


def text(x, y, string, size=10, font=FONT):
    def draw(canvas):
        canvas.setFont(font, size)
        canvas.drawString(x, HEIGHT - y, string)

    return [draw]


def rule(x0, y0, x1, y1):
    return [lambda canvas: canvas.line(x0, HEIGHT - y0, x1, HEIGHT - y1)]


def lines(x, y, strings, size=10, leading=12):
    return [
        draw
        for number, string in enumerate(strings)
        if string
        for draw in text(x, y + leading * number, string, size)
    ]


def wrapped(paragraphs, width):
    """The lines of some paragraphs, with an empty one after each."""
    return [line for each in paragraphs for line in [*simpleSplit(each, FONT, 10, width), ""]]


def runs(x, y, parts):
    """Texts that touch. A pair is a text and how far it is raised, in smaller type."""
    marks = []
    for part in parts:
        string, rise = (part, 0) if isinstance(part, str) else part
        size = 7 if rise else 10
        marks += text(x, y - rise, string, size)
        x += stringWidth(string, FONT, size)
    return marks


def cells(xs, y, rows, step=16):
    return [
        draw
        for number, row in enumerate(rows)
        for x, cell in zip(xs, row, strict=True)
        for draw in lines(x, y + step * number, cell.split("\n"))
    ]


def pdf(*pages, seed=None, **options):
    """With a seed, each page is drawn in a random order."""
    file = io.BytesIO()
    canvas = Canvas(file, pagesize=(WIDTH, HEIGHT), **options)
    for page in pages:
        for draw in page if seed is None else random.Random(seed).sample(page, len(page)):
            draw(canvas)
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def raw_pdf(content, font="/BaseFont/Helvetica", to_unicode=None, metadata=b""):
    """A page of PDF operators, whose font /F has the given codes mapped. /H is Helvetica."""

    def stream(data, entries=b""):
        return b"<<%s/Length %d>>stream\n%s\nendstream" % (entries, len(data), data)

    pairs = "".join(f"<{code:02X}><{to}>" for code, to in (to_unicode or {}).items())
    cmap = f"begincmap {len(to_unicode or {})} beginbfchar {pairs} endbfchar endcmap"
    compression = b"" if metadata.startswith(b"<") else b"/Filter/FlateDecode"
    objects = [
        b"<</Type/Catalog/Pages 2 0 R/Metadata 7 0 R>>",
        b"<</Type/Pages/Kids[3 0 R]/Count 1>>",
        b"<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R/Resources"
        b"<</Font<</F 5 0 R/H<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
        stream(b"BT /F 10 Tf 72 600 Td %s ET" % content),
        f"<</Type/Font/Subtype/Type1{font}{'/ToUnicode 6 0 R' if pairs else ''}>>".encode(),
        stream(cmap.encode()),
        stream(metadata, b"/Type/Metadata/Subtype/XML" + compression),
    ]
    data, table = b"%PDF-1.7\n", b"xref\n0 8\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(data)
        data += b"%d 0 obj\n%s\nendobj\n" % (number, body)
    return data + table + b"trailer<</Size 8/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF" % len(data)


def texts(data):
    return [paragraph.text for paragraph in read_pdf(data).paragraphs]


def kinds(data):
    return [(paragraph.kind, paragraph.text) for paragraph in read_pdf(data).paragraphs]
