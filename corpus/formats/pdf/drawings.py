"""What a page draws besides text: rules, dots and pictures."""

import ctypes
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pypdfium2
import pypdfium2.raw as pdfium

from corpus.formats.pdf import bulk
from corpus.formats.pdf.bulk import Floats
from corpus.formats.pdf.geometry import Rule

MAX_PATHS = 5_000
"""A page with more is a chart or a map, and its lines are not taken for a table's."""
_MAX_SEGMENTS = 400
_MAX_DEPTH = 4
_THIN = 3.2
"""PDFium's box round a stroke is twice as thick as the stroke."""

Box = tuple[float, float, float, float]
"""Left, bottom, right and top, in the page's own coordinates."""


@dataclass(slots=True)
class Drawings:
    lines: list[Box] = field(default_factory=list)
    dots: list[Box] = field(default_factory=list)
    paths: int = 0
    picture_area: float = 0


def read_drawings(page: pypdfium2.PdfPage) -> Drawings:
    drawings = Drawings()
    _collect(drawings, page.raw, pypdfium2.PdfMatrix(), 0)
    if drawings.paths > MAX_PATHS:
        drawings.lines, drawings.dots = [], []
    return drawings


def rules(boxes: Floats) -> list[Rule]:
    """The horizontal ones of some thin boxes, with those that continue each other made one."""
    boxes = boxes[boxes[:, 2] - boxes[:, 0] > boxes[:, 3] - boxes[:, 1]]
    levels: list[list[Rule]] = []
    for rule in sorted(Rule((y0 + y1) / 2, x0, x1) for x0, y0, x1, y1 in boxes.tolist()):
        if not levels or rule.at - levels[-1][0].at > _THIN:
            levels.append([])
        levels[-1].append(rule)
    merged: list[Rule] = []
    for level in levels:
        at = level[0].at
        for _, start, end in sorted(level, key=lambda rule: rule.start):
            if merged and merged[-1].at == at and start < merged[-1].end + _THIN:
                merged[-1] = Rule(at, merged[-1].start, max(end, merged[-1].end))
            else:
                merged.append(Rule(at, start, end))
    return merged


def _collect(drawings: Drawings, holder: Any, matrix: pypdfium2.PdfMatrix, depth: int) -> None:
    prefix = "FPDFFormObj" if depth else "FPDFPage"
    count = getattr(pdfium, f"{prefix}_CountObjects")(holder)
    objects = bulk.addresses(f"{prefix}_GetObject", bulk.always(holder), range(count))
    kinds = bulk.integers("FPDFPageObj_GetType", bulk.handles(objects))
    drawn = kinds != pdfium.FPDF_PAGEOBJ_TEXT
    drawings.paths += int((kinds == pdfium.FPDF_PAGEOBJ_PATH).sum())
    if drawings.paths > MAX_PATHS or not drawn.any():
        return
    handles = bulk.handles(objects[drawn])
    bounds = bulk.outputs("FPDFPageObj_GetBounds", len(handles), handles, shape=(4, 1))
    for handle, kind, own in zip(handles, kinds[drawn].tolist(), bounds.tolist(), strict=True):
        box = matrix.on_rect(*own) if depth else own
        short, long = sorted((box[2] - box[0], box[3] - box[1]))
        item = ctypes.cast(handle, pdfium.FPDF_PAGEOBJECT)
        if kind == pdfium.FPDF_PAGEOBJ_IMAGE:
            drawings.picture_area += short * long
        elif kind == pdfium.FPDF_PAGEOBJ_FORM and depth < _MAX_DEPTH:
            _collect(drawings, item, _matrix(item).multiply(matrix), depth + 1)
        elif kind == pdfium.FPDF_PAGEOBJ_PATH:
            if 2 < long < min(8, 1.3 * short):
                drawings.dots.append(box)
            elif short < _THIN:
                drawings.lines.append(box)
            else:
                drawings.lines += _strokes(item, matrix)


def _strokes(path: Any, outer: pypdfium2.PdfMatrix) -> Iterator[Box]:
    """The level and upright parts of an outline. Shading is left out: Word shades each line."""
    fill, stroke = ctypes.c_int(), ctypes.c_int()
    pdfium.FPDFPath_GetDrawMode(path, fill, stroke)
    count = pdfium.FPDFPath_CountSegments(path)
    if not stroke.value or not 0 < count <= _MAX_SEGMENTS:
        return
    parts = bulk.handles(bulk.addresses("FPDFPath_GetPathSegment", bulk.always(path), range(count)))
    own = bulk.outputs("FPDFPathSegment_GetPoint", count, parts, shape=(2, 1))
    points = np.column_stack(_matrix(path).multiply(outer).on_point(*own.T))
    is_line = bulk.integers("FPDFPathSegment_GetType", parts) == pdfium.FPDF_SEGMENT_LINETO
    for x0, y0, x1, y1 in np.hstack([points[:-1], points[1:]])[is_line[1:]].tolist():
        if min(abs(x1 - x0), abs(y1 - y0)) < 0.5:
            yield min(x0, x1), min(y0, y1), max(x0, x1), max(y0, y1)


def _matrix(item: Any) -> pypdfium2.PdfMatrix:
    matrix = pdfium.FS_MATRIX()
    pdfium.FPDFPageObj_GetMatrix(item, matrix)
    return pypdfium2.PdfMatrix.from_raw(matrix)
