import pytest

from corpus.document import Kind
from corpus.formats.extraction import extract
from meda_core.errors import UserError
from tests.corpus.formats.packages import docx, paragraph, run, texts, zipped

RAISED = '<w:vertAlign w:val="superscript"/>'
DELETED = "<w:del><w:r><w:delText>50</w:delText></w:r></w:del>"


def bare(content):
    return f"<w:r>{content}</w:r>"


def field(*parts):
    marks = ("begin", "separate", "end")
    return "".join(
        bare(f'<w:fldChar w:fldCharType="{part}"/>') if part in marks else part for part in parts
    )


def code(text):
    return bare(f"<w:instrText>{text}</w:instrText>")


def cell(content, settings=""):
    content = content if content.startswith("<") else paragraph(content)
    return f"<w:tc><w:tcPr>{settings}</w:tcPr>{content}</w:tc>"


def table(*rows):
    return "<w:tbl>" + "".join(f"<w:tr>{''.join(cells)}</w:tr>" for cells in rows) + "</w:tbl>"


def control(content, settings=""):
    return f"<w:sdt><w:sdtPr>{settings}</w:sdtPr><w:sdtContent>{content}</w:sdtContent></w:sdt>"


def math(text):
    return f"<m:r><m:t>{text}</m:t></m:r>"


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (["Giv ", DELETED, f"<w:ins>{run('5')}</w:ins>", " mg"], "Giv 5 mg"),
        (["Giv", f"<w:ins>{DELETED}</w:ins>"], "Giv"),
        ([f"<w:moveFrom>{run('A')}</w:moveFrom>", "B", f"<w:moveTo>{run('A')}</w:moveTo>"], "BA"),
        ([run("50", "<w:strike/>"), run("5", '<w:strike w:val="0"/>')], "5"),
        (["5", run("x", "<w:vanish/>")], "5"),
        (["10", run("9", RAISED), "/l"], "10⁹/l"),
        (["x", run("1", RAISED), run(",5", RAISED)], "x^(1,5)"),
        (["10", run("9", '<w:position w:val="6"/>')], "10⁹"),
        (["10", run("9", f"<w:rPrChange><w:rPr>{RAISED}</w:rPr></w:rPrChange>")], "109"),
        (["CO", run("2", '<w:vertAlign w:val="subscript"/>')], "CO₂"),
        (["5 ", run("m", '<w:rFonts w:ascii="Symbol"/>'), "g"], "5 µg"),
        ([bare('<w:sym w:font="Symbol" w:char="F0B3"/>'), " 65 \uf0b0C"], "≥ 65 °C"),
        (["A", bare('<w:sym w:font="Wingdings" w:char="F0E0"/>'), "B"], "A→B"),
        (["5", bare("<w:noBreakHyphen/>"), "10 ta", bare("<w:softHyphen/>"), "bl."], "5-10 tabl."),
        (["Dag", bare("<w:tab/>"), "5", bare("<w:tab/>"), "100"], "Dag 5 | 100"),
        (["Se ", field("begin", code("REF a"), "separate", run("tabel 1"), "end")], "Se tabel 1"),
        (
            [field("begin", code("IF "), "begin", code("X"), "separate", run("1"), "end"),
             field("separate", run("ja"), "end")],
            "ja",
        ),
        ([field("begin", code("PAGE")), "Aldrig lukket"], "Aldrig lukket"),
        (["5 ", field("begin", code('SYMBOL 109 \\f "Symbol"'), "end"), "g"], "5 µg"),
        (
            [bare('<w:fldChar w:fldCharType="begin"><w:ffData><w:checkBox><w:checked/>'
                  "</w:checkBox></w:ffData></w:fldChar>"),
             field(code("FORMCHECKBOX"), "end"), " Nej"],
            "☒ Nej",
        ),
        ([f"<w:hyperlink>{run('a &lt;b&gt; &amp;')}</w:hyperlink>"], "a <b> &"),
        ([control(run("Valgt")), control(run("Klik her"), "<w:showingPlcHdr/>")], "Valgt"),
        (
            [f"<m:oMath><m:f><m:num>{math('kg')}</m:num><m:den><m:sSup><m:e>{math('m')}</m:e>"
             f"<m:sup>{math('2')}</m:sup></m:sSup></m:den></m:f></m:oMath>"],
            "(kg)/(m²)",
        ),
    ],
)  # fmt: skip
def test_a_paragraph_reads_as_word_shows_it_with_changes_accepted(content, expected):
    assert texts(docx(paragraph(*content))) == [expected]


def test_a_paragraph_whose_mark_is_deleted_runs_on():
    first = paragraph("Må ikke ", settings="<w:rPr><w:del/></w:rPr>")
    assert texts(docx(first + paragraph("knuses."))) == ["Må ikke knuses."]


def test_tables_keep_their_place_their_merged_cells_and_their_inner_tables():
    rows = table(
        [cell("Dosis", '<w:gridSpan w:val="2"/>'), cell("mg")],
        [cell("Barn", '<w:vMerge w:val="restart"/>'), cell("dag"), cell("5")],
        [cell("", "<w:vMerge/>"), control(cell("nat")), cell(table([cell("1"), cell("2")]))],
        ["<w:trPr><w:del/></w:trPr>", cell("Slettet"), cell("a"), cell("b")],
        ['<w:trPr><w:gridBefore w:val="1"/></w:trPr>', cell("uge"), cell("7")],
    )
    assert texts(docx(paragraph("Før") + control(rows) + paragraph("Efter"))) == [
        "Før",
        "Dosis | | mg",
        "Barn | dag | 5",
        "Barn | nat | 1, 2",
        "| uge | 7",
        "Efter",
    ]


def test_a_document_laid_out_inside_a_table_is_read():
    assert texts(docx(table([cell(paragraph("Et") + paragraph("To"))]))) == ["Et", "To"]


def test_a_text_box_is_read_once_and_after_its_paragraph():
    box = f"<w:txbxContent>{paragraph('Obs')}</w:txbxContent>"
    both = f"<mc:Choice><w:drawing>{box}</w:drawing></mc:Choice><mc:Fallback>{box}</mc:Fallback>"
    anchor = bare(f"<mc:AlternateContent>{both}</mc:AlternateContent>")
    assert texts(docx(paragraph("Rens ", anchor, "såret."))) == ["Rens såret.", "Obs"]


def test_cited_notes_follow_the_text_and_their_marks_are_no_exponents():
    mark = bare(f'<w:rPr>{RAISED}</w:rPr><w:footnoteReference w:id="7"/>')
    notes = "".join(
        f'<w:footnote w:id="{key}">{paragraph(text)}</w:footnote>'
        for key, text in {6: "Slettet.", 7: "Kun voksne."}.items()
    )
    assert texts(docx(paragraph("Giv 10", mark), footnotes=notes)) == [
        "Giv 10 [1]",
        "[1] Kun voksne.",
    ]


def test_styles_are_followed_by_name_and_inheritance():
    styles = "".join(
        f'<w:style w:styleId="{key}">{content}</w:style>'
        for key, content in {
            "Overskrift1": '<w:name w:val="heading 1"/><w:pPr><w:outlineLvl w:val="0"/></w:pPr>',
            "Egen": '<w:name w:val="Egen"/><w:basedOn w:val="Overskrift1"/>',
            "Indhold": '<w:name w:val="toc 1"/>',
            "Ring": '<w:basedOn w:val="Ring"/>',
            "Op": f"<w:rPr>{RAISED}</w:rPr>",
        }.items()
    )
    body = "".join(
        paragraph(key, settings=f'<w:pStyle w:val="{key}"/>') for key in ("Indhold", "Egen", "Ring")
    )
    body += paragraph(
        "m", run("2", '<w:rStyle w:val="Op"/>'), settings='<w:numPr><w:numId w:val="1"/></w:numPr>'
    )
    found = extract(docx(body, styles=styles), "a.docx").paragraphs
    assert [(each.text, each.kind) for each in found] == [
        ("Egen", Kind.HEADING),
        ("Ring", Kind.TEXT),
        ("m²", Kind.LIST_ITEM),
    ]


def test_the_strict_namespace_is_read():
    strict = "http://purl.oclc.org/ooxml/wordprocessingml/main"
    assert texts(docx(paragraph("m", run("2", RAISED)), strict)) == ["m²"]


def test_an_unknown_sign_is_marked_and_told_of():
    found = extract(docx(paragraph("A", bare('<w:sym w:font="Webdings" w:char="F061"/>'))), "a")
    assert found.paragraphs[0].text == "A\ufffd"
    assert "1 of its signs" in found.notes[0]


def test_an_entity_cannot_bring_in_a_local_file(tmp_path):
    (tmp_path / "secret").write_text("hemmelig")
    document = (
        f'<!DOCTYPE d [<!ENTITY e SYSTEM "{(tmp_path / "secret").as_uri()}">]>'
        f'<w:document xmlns:w="w">{paragraph("A&e;")}</w:document>'
    )
    assert texts(zipped({"[Content_Types].xml": "", "word/document.xml": document})) == ["A"]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (docx(paragraph()), "holds no text"),
        (docx("<w:p>"), "is broken"),
        (docx("")[:-9], "is broken"),
    ],
    ids=["empty", "markup", "cut"],
)
def test_an_unreadable_file_is_named_with_its_cause(data, cause):
    with pytest.raises(UserError, match=f"^a.docx {cause}"):
        extract(data, "a.docx")


def test_automatic_numbers_are_those_that_word_shows():
    def level(depth, form, text):
        settings = f'<w:numFmt w:val="{form}"/><w:lvlText w:val="{text}"/>'
        return f'<w:lvl w:ilvl="{depth}"><w:start w:val="1"/>{settings}</w:lvl>'

    def item(key, depth=0):
        return f'<w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{key}"/></w:numPr>'

    levels = level(0, "decimal", "%1") + level(1, "lowerLetter", "%1.%2)") + level(2, "bullet", "o")
    again = '<w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride>'
    numbering = f'<w:abstractNum w:abstractNumId="7">{levels}</w:abstractNum>' + "".join(
        f'<w:num w:numId="{key}"><w:abstractNumId w:val="7"/>{more}</w:num>'
        for key, more in ((1, ""), (2, again))
    )
    styles = f'<w:style w:styleId="Trin"><w:pPr>{item(1)}</w:pPr></w:style>'
    styled = '<w:pStyle w:val="Trin"/>'
    settings = [styled, item(1, 1), item(1, 2), item(1, 1), item(1), item(1, 1), styled + item(0)]
    body = "".join(paragraph("A", settings=each) for each in [*settings, item(2)])
    body += paragraph("500 mg", settings=item(2))
    found = texts(docx(body, numbering=numbering, styles=styles))
    assert found == ["1 A", "1.a) A", "A", "1.b) A", "2 A", "2.a) A", "A", "1 A", "2. 500 mg"]
