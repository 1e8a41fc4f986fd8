import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from meda_core.errors import UserError
from training.ner.data import read_documents, read_mentions, write_mentions
from training.ner.formats import OutputFormat
from training.ner.formats.distemist import BREAK
from training.ner.mentions import Document, Mention
from training.ner.score_files import score_files

CHARACTERS = 'ab é\u0301ﬁ😀"",;=#\\ \n\n\r\t\x0c\x85\u2028\xa0\ufeff'
ONE = Document("d", "Har\nsvær\r\ngigt", (Mention(4, 14, "D", "svær\r\ngigt", 0.5),))


@st.composite
def document_lists(draw):
    documents = []
    for name in ("a.1", "b ø"):
        text = draw(st.text(CHARACTERS, max_size=12))
        marks = [n for n, character in enumerate(text) if not character.isspace()]
        ends = st.lists(st.sampled_from(marks), min_size=2, max_size=2).map(sorted)
        places = sorted(set(map(tuple, draw(st.lists(ends, max_size=4))))) if marks else []
        mentions = (Mention(a, b + 1, "D", text[a : b + 1]) for a, b in places)
        documents.append(Document(name, text, tuple(mentions)))
    return documents


@given(document_lists())
def test_each_format_reads_back_the_same(tmp_path_factory, documents):
    folder = tmp_path_factory.mktemp("written")
    for name in ("m.tsv", "text_files", "m.jsonl"):
        written = write_mentions(iter(documents), folder / name, None, overwrite=False)
        assert (written.documents, written.mentions) == (2, sum(len(d.mentions) for d in documents))
        if name == "m.tsv":
            assert read_mentions(folder / name) == {
                d.name: [Mention(m.off0, m.off1, "D", BREAK.sub(" ", m.span)) for m in d.mentions]
                for d in documents
                if d.mentions
            }
    for name in ("m.tsv", "text_files", "m.jsonl"):
        assert read_documents(folder / name) == documents


def test_what_each_format_looks_like(tmp_path, capsys):
    write_mentions([ONE], None, None, overwrite=False)
    assert capsys.readouterr().out == (
        "filename\tmark\tlabel\toff0\toff1\tspan\nd\tT1\tD\t4\t14\tsvær  gigt\n"
    )
    write_mentions([ONE], tmp_path / "out.v1", OutputFormat.BRAT, overwrite=False)
    assert (tmp_path / "out.v1/d.ann").read_text() == (
        "T1\tD 4 8;10 14\tsvær gigt\n#1\tAnnotatorNotes T1\tconfidence 0.5000\n"
    )
    write_mentions([ONE], tmp_path / "new/m.JSONL", None, overwrite=False)
    assert read_documents(tmp_path / "new") == [ONE]


def test_a_formula_is_exact_in_tsv_and_text_in_a_workbook(tmp_path, caplog):
    document = Document("d", "=SUM(A1)", (Mention(0, 8, "D", "=SUM(A1)"),))
    for name in ("m.tsv", "m.xlsx"):
        write_mentions([document], tmp_path / name, None, overwrite=False)
        assert read_mentions(tmp_path / name) == {"d": list(document.mentions)}
    assert caplog.text.count("write an .xlsx file") == 1
    with zipfile.ZipFile(tmp_path / "m.xlsx") as workbook:
        assert b"<f>" not in workbook.read("xl/worksheets/sheet1.xml")


@pytest.mark.parametrize("name", ["m.tsv", "m.jsonl", "brat"])
def test_an_output_is_replaced_only_on_request_and_whole(tmp_path, name):
    def failing():
        yield Document("other", "x")
        raise KeyboardInterrupt

    write_mentions([ONE], tmp_path / name, None, overwrite=False)
    before = read_mentions(tmp_path / name)
    with pytest.raises(UserError, match="--overwrite"):
        write_mentions(failing(), tmp_path / name, None, overwrite=False)
    with pytest.raises(KeyboardInterrupt):
        write_mentions(failing(), tmp_path / name, None, overwrite=True)
    assert read_mentions(tmp_path / name) == before
    assert [path.name for path in tmp_path.iterdir()] == [name]
    write_mentions([Document("other", "x")], tmp_path / name, None, overwrite=True)
    assert "d" not in read_mentions(tmp_path / name)


@pytest.mark.parametrize("file", ["note.txt", ".env"])
def test_brat_never_replaces_a_folder_of_other_files(tmp_path, file):
    (tmp_path / file).write_text("mine")
    with pytest.raises(UserError, match="holds more than"):
        write_mentions([ONE], tmp_path, None, overwrite=True)


@pytest.mark.parametrize("name", ["../up", "a/b", "a\\b", ".hidden", "", "x" * 300])
def test_a_name_cannot_leave_the_brat_folder(tmp_path, name):
    with pytest.raises(UserError, match="cannot be the name of a file"):
        write_mentions([Document(name, "x")], tmp_path / "out", None, overwrite=False)
    assert not list(tmp_path.iterdir())


def test_an_unknown_format_is_refused(tmp_path):
    with pytest.raises(UserError, match="names no format"):
        write_mentions([ONE], tmp_path / "m.csv", None, overwrite=False)
    with pytest.raises(UserError, match="Add --out"):
        write_mentions([ONE], None, OutputFormat.BRAT, overwrite=False)


def test_a_workbook_has_the_confidences(tmp_path):
    write_mentions([ONE], tmp_path / "m.xlsx", None, overwrite=False)
    assert [each.confidence for each in read_mentions(tmp_path / "m.xlsx")["d"]] == [0.5]


@pytest.mark.parametrize("mode", ["w", "a"])
def test_brat_never_replaces_gold_or_predictions_that_were_added_to(tmp_path, mode):
    write_mentions([ONE], tmp_path / "out", None, overwrite=False)
    with (tmp_path / "out/d.ann").open(mode) as stream:
        stream.write("T2\tD 0 3\tHar\n")
    with pytest.raises(UserError, match="not meda's predictions"):
        write_mentions([ONE], tmp_path / "out", None, overwrite=True)


def test_a_label_with_a_space_still_scores_from_brat(tmp_path):
    document = Document("d", "kvalme", (Mention(0, 6, "side effect", "kvalme"),))
    for name in ("gold.jsonl", "brat"):
        write_mentions([document], tmp_path / name, None, overwrite=False)
    assert score_files(tmp_path / "gold.jsonl", tmp_path / "brat")["f1"] == 1
