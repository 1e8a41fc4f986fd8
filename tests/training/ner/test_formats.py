import csv
import json
import unicodedata

import pytest

from meda_core.errors import UserError
from training.ner.data import read_documents, read_mentions, read_pair, read_texts
from training.ner.formats import entries, plain
from training.ner.mentions import Document, Mention

HEADER = "filename\tmark\tlabel\toff0\toff1\tspan\n"
TEXT = "Varón con HTA.\n\nTiene asma\ngrave y tos.\nDM"
SPANS = ["HTA", "asma\ngrave", "DM"]
SAVINGS = [(mark, ending) for mark in ("", "\ufeff") for ending in ("\n", "\r\n")]


def save(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def spans(documents):
    for document in documents:
        assert all(document.text[m.off0 : m.off1] == m.span for m in document.mentions)
    return [(m.span, m.label) for document in documents for m in document.mentions]


def saved(mark, ending):
    return mark + TEXT.replace("\n", ending)


def places(mark, ending):
    text = saved(mark, ending)
    for span in (span.replace("\n", ending) for span in SPANS):
        yield text.index(span), text.index(span) + len(span), " ".join(span.split())


def table(mark="", ending="\n"):
    return HEADER + "".join(f"d\tT\tE\t{a}\t{b}\t{span}\n" for a, b, span in places(mark, ending))


@pytest.mark.parametrize("counted", SAVINGS)
@pytest.mark.parametrize("now", SAVINGS)
def test_offsets_are_true_however_the_text_was_counted_and_saved(tmp_path, counted, now):
    text, stated = saved(*now), list(places(*counted))
    ann = "".join(f"T1\tE {a} {b}\t{span}\r\n" for a, b, span in stated)
    listed = [{"start": a, "end": b, "label": "E", "text": span} for a, b, span in stated]
    files = {"a/text_files/d.txt": text, "a/gold.tsv": table(*counted), "b/d.txt": text}
    files |= {
        "b/d.ann": "\ufeff" + ann,
        "c": "",
        "d.jsonl": json.dumps({"text": text, "spans": listed}),
    }
    save(tmp_path, files)
    for name in ("a", "a/gold.tsv", "b", "b/d.ann", "d.jsonl"):
        documents = read_documents(tmp_path / name)
        assert documents[0].text == text
        assert spans(documents) == [(span.replace("\n", now[1]), "E") for span in SPANS]


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_text_in_another_encoding(tmp_path, encoding):
    save(tmp_path, {"d.txt": TEXT.encode(encoding), "gold.tsv": table("\ufeff")})
    assert spans(read_documents(tmp_path)) == [(span, "E") for span in SPANS]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("d\tT\tE\t9\t12\tHTA", r"line 5: the mention quotes 'HTA' .* has ' HT' there"),
        ("d\tT\tE\t11\t14\tHTA", r"line 5: .* has 'TA\.' there"),
        ("d\tT\tE\t90\t93\tHTA", "line 5: .* only 42 characters"),
        ("d\tT\tE\t13\t10\tHTA", "line 5: the mention starts at 13"),
        ("d\tT\tE\t10.5\t13\tHTA", "line 5: '10.5' is not an offset"),
        ("d\tT\tE\t-3\t13\tHTA", "line 5: '-3' is not an offset"),
        ("d\tT\t\t10\t13\tHTA", "line 5: the mention has no label"),
        ("\tT\tE\t10\t13\tHTA", "line 5: the mention has no filename"),
        ("d\tT\tE\t10\t13\tHTA\tmore", "line 5: more cells"),
        ("gone\tT\tE\t10\t13\tHTA", "line 5: there is no gone.txt"),
    ],
)
def test_a_wrong_row_names_its_file_and_line(tmp_path, row, message):
    save(tmp_path, {"text_files/d.txt": TEXT, "gold.tsv": table() + row})
    with pytest.raises(UserError, match=f"gold.tsv, {message}"):
        read_documents(tmp_path)


@pytest.mark.parametrize(
    "dialect",
    [
        {"delimiter": "\t", "quoting": csv.QUOTE_NONE, "quotechar": None},
        {"delimiter": "\t"},
        {"delimiter": "\t", "quoting": csv.QUOTE_ALL},
        {"delimiter": ","},
        {"delimiter": ";"},
    ],
)
@pytest.mark.parametrize(
    "quoted", [['"a" b', '"whole"', "x;y,z", "NA"], ['"opens', "plain", 'closes"', '"whole"']]
)
def test_a_table_is_the_same_with_and_without_quoting(tmp_path, dialect, quoted):
    with (tmp_path / "gold.tsv").open("w", newline="", encoding="utf-8-sig") as stream:
        rows = [["d", "E", float(n), float(n + len(s)), s, 0.5] for n, s in enumerate(quoted)]
        header = ["Filename", "label", "off0", "off1", "span", "confidence"]
        csv.writer(stream, **dialect).writerows([header, [], *rows])
    assert read_mentions(tmp_path / "gold.tsv") == {
        "d": [Mention(n, n + len(span), "E", span, 0.5) for n, span in enumerate(quoted)]
    }


def test_a_table_of_only_a_header_and_one_without_a_column(tmp_path):
    save(tmp_path, {"none.tsv": HEADER, "bad/gold.tsv": "filename\toff0\toff1\nd\t1\t2\n"})
    assert read_mentions(tmp_path / "none.tsv") == {}
    with pytest.raises(UserError, match="no header with the columns filename, label"):
        read_mentions(tmp_path / "bad")


def test_names_match_with_an_extension_and_with_the_accents_of_macos(tmp_path):
    file = unicodedata.normalize("NFD", "text_files/niño.txt")
    save(tmp_path, {file: "asma", "m.tsv": HEADER + "niño.txt\tT1\tE\t0\t4\tasma\n"})
    assert read_documents(tmp_path) == [Document("niño", "asma", (Mention(0, 4, "E", "asma"),))]


def test_brat_keeps_only_mentions_and_joins_their_pieces(tmp_path):
    ann = (
        "T1\tE 16 21;33 34\tTiene y\nR1\tOf Arg1:T1 Arg2:T2\n#1\tAnnotatorNotes T1\tx\n\n"
        "T2\tE 22 26;27 32\tasma grave\nA1\tNegated T2\nE1\tE:T2\n*\tEquiv T1 T2\n"
        "T3\tF 22 32\tasma\ngrave\nN1\tReference T3 X:1\tname\n"
    )
    save(tmp_path, {"d.txt": TEXT, "d.ann": ann, "none.txt": "x", "none.ann": "", "raw.txt": "y"})
    documents = read_documents(tmp_path)
    assert [document.name for document in documents] == ["d", "none"]
    assert spans(documents) == [
        ("Tiene asma\ngrave y", "E"),
        ("asma\ngrave", "E"),
        ("asma\ngrave", "F"),
    ]
    save(tmp_path, {"d.ann": "T1\tE 10 13\tHTA\nT2\tE ten 13\tHTA\n"})
    with pytest.raises(UserError, match=r"d\.ann, line 2: not a brat annotation"):
        read_documents(tmp_path)


@pytest.mark.parametrize(
    "fields",
    [
        {"spans": [{"start": 4, "end": 8, "label": "E", "token_start": 1}], "label": "a class"},
        {"entities": [{"start_offset": 4, "end_offset": 8, "type": "E", "text": "asma"}]},
        {"mentions": [{"off0": "4", "off1": 8.0, "label": "E", "span": "asma"}]},
        {"label": [[4, 8, "E"]], "entities": []},
        {"labels": [{"start": 4, "end": 8, "labels": ["E"]}]},
    ],
)
def test_the_usual_shapes_of_jsonl(tmp_path, fields):
    lines = [{"id": 0, "text": "con asma", **fields}, {"text": " sano "}]
    save(tmp_path, {"d.jsonl": "\n\n".join(map(json.dumps, lines))})
    assert read_documents(tmp_path) == [
        Document("0", "con asma", (Mention(4, 8, "E", "asma"),)),
        Document("2", " sano "),
    ]


@pytest.mark.parametrize(
    "line",
    [
        '{"text": "a", "spans": [[0, 2, "E"]]}',
        '{"text": "a", "spans": [{"start": 0, "label": "E"}]}',
        '{"text": "a", "spans": [0, 1, "E"]}',
        '{"text": ["a"]}',
        '{"tokens": ["a"]}',
        '{"text": "a", "id": "x"}',
        '{"text": "a"',
    ],
)
def test_a_wrong_json_line_is_named(tmp_path, line):
    save(tmp_path, {"d.jsonl": f'{{"text": "b", "id": "x"}}\n{line}\n'})
    with pytest.raises(UserError, match=r"d\.jsonl, line 2"):
        read_documents(tmp_path / "d.jsonl")


TOKENS = ["#", "type", "2", "diabetes", "astma", "og", "#gigt", "."]
SCHEMES = [
    "O B-D I-D I-D B-D O B-X O",
    "O I-D I-D I-D B-D O I-X O",
    "O B-D I-D E-D S-D O S-X O",
    "O B-D I-D L-D U-D O U-X O",
]


@pytest.mark.parametrize("tags", SCHEMES)
@pytest.mark.parametrize(
    "row",
    [
        "{token} {tag}",
        "{token}\t{tag}\t\r",
        "{token} NN I-NP {tag}",
        "{n}\t{token}\t{tag}\tO#O\tS",
        "{n}\t{token}\t{tag}\tO",
        "{n}\t{token}\t_\tX\t_\t_\t0\troot\t_\tname={tag}|SpaceAfter=No",
    ],
)
def test_conll_in_each_scheme_and_layout(tmp_path, tags, row):
    pairs = enumerate(zip(TOKENS, tags.split(), strict=True), 1)
    rows = "".join(row.format(n=n, token=token, tag=tag) + "\n" for n, (token, tag) in pairs)
    save(tmp_path, {"train.txt": f"-DOCSTART- -X- -X- O\n\n# a comment\n{rows}"})
    [document] = read_documents(tmp_path / "train.txt")
    assert document.text == " ".join(TOKENS)
    assert spans([document]) == [("type 2 diabetes", "D"), ("astma", "D"), ("#gigt", "X")]
    assert list(read_texts(tmp_path / "train.txt")) == [Document(document.name, document.text)]


def test_conll_takes_spacing_and_documents_from_its_comments(tmp_path):
    sentence = "1\tHar\tO\n2-3\tx\t_\n2\tgigt\tB-D\n3\t.\tO\n\n"
    content = f"# newdoc id = a\n# text = Har  gigt.\n{sentence}# text = Other.\n{sentence}"
    save(tmp_path, {"d.conll": f"{content}# newdoc id = b\n{sentence}"})
    documents = read_documents(tmp_path)
    assert [(d.name, d.text) for d in documents] == [
        ("a", "Har  gigt.\nHar gigt ."),
        ("b", "Har gigt ."),
    ]
    assert spans(documents) == [("gigt", "D")] * 3


def test_unmarked_conll_sentences_stay_together_in_order(tmp_path):
    sentences = "".join(f"{n} I-D\n" + "ord O\n" * 48 + "x I-D\n\n" for n in range(30))
    documents = read_documents(save(tmp_path, {"d.bio": sentences}))
    assert [d.text.count("\n") + 1 for d in documents] == [1, 2, 3, 4, 5, 5, 5, 5]
    assert [span for span, _ in spans(documents)[::2]] == list(map(str, range(30)))


@pytest.mark.parametrize("line", ["gigt D", "gigt", "svær gigt B-D"])
def test_a_wrong_conll_line_is_named(tmp_path, line):
    save(tmp_path, {"d.conll": f"a O\nb O\n{line}\nc B-D\n"})
    with pytest.raises(UserError, match=r"d\.conll, line 3"):
        read_documents(tmp_path)


def test_texts_of_a_folder_are_exact_and_without_litter(tmp_path):
    litter = dict.fromkeys(("._a.txt", "__MACOSX/a.txt", ".git/x.txt", "a.ann"), b"\0\x81")
    save(tmp_path, {"a.txt": "\ufeffx\r\ny\r", "sub/b.1.TXT": "", "c.txt": "Vitamin B-12"} | litter)
    (tmp_path / "sub/loop").symlink_to(tmp_path)
    expected = [Document("a", "\ufeffx\r\ny\r"), Document("b.1", ""), Document("c", "Vitamin B-12")]
    assert list(read_texts(tmp_path)) == expected
    assert list(read_texts(tmp_path / "c.txt")) == expected[2:]
    save(tmp_path, {"sub/a.txt": "z"})
    with pytest.raises(UserError, match="Two texts have the name 'a'"):
        read_texts(tmp_path)


def test_texts_of_a_table_are_read_one_by_one(tmp_path):
    rows = 'Notes\nID;Tekst\np1;" a\r\nb"\n;\n;c\np1;d\n'
    texts = read_texts(save(tmp_path, {"notes.csv": rows}))
    assert [next(texts), next(texts)] == [Document("p1", " a\r\nb"), Document("2", "c")]
    with pytest.raises(UserError, match="Two texts have the name 'p1'"):
        next(texts)


@pytest.mark.parametrize("length", [11, 100])
def test_a_text_over_the_limit_is_refused(tmp_path, monkeypatch, length):
    for module in (entries, plain):
        monkeypatch.setattr(module, "MAX_CHARACTERS", 10)
    with pytest.raises(UserError, match="over 10 characters"):
        list(read_texts(save(tmp_path, {"a.txt": "x" * length})))


@pytest.mark.parametrize("gold", ["gold", "gold/mentions.tsv"])
@pytest.mark.parametrize("counted", SAVINGS)
def test_gold_and_predictions_are_counted_alike(tmp_path, gold, counted):
    text = saved("\ufeff", "\r\n")
    listed = [[a, b, "E"] for a, b, _ in places(*counted)]
    files = {
        "gold/text_files/d.txt": text,
        "gold/text_files/e.txt": "",
        "gold/mentions.tsv": table(),
    }
    files["out/x/p.tsv"] = table(*counted).replace("HTA", "tidied")
    files["out/p.jsonl"] = json.dumps({"id": "d", "text": saved(*counted), "spans": listed})
    save(tmp_path, files)
    expected = [(a, b) for a, b, _ in places("\ufeff", "\r\n")]
    for predictions in ("out/x/p.tsv", "out/p.jsonl"):
        pair = read_pair(tmp_path / gold, tmp_path / predictions)
        assert pair.texts["d"] == text
        assert list(pair.gold) == (["d", "e"] if gold == "gold" else ["d"])
        for side in (pair.gold, pair.predicted, read_mentions(tmp_path / gold)):
            assert [(m.off0, m.off1) for m in side["d"]] == expected


def test_gold_without_texts_takes_those_of_the_predictions(tmp_path):
    line = {"id": "d", "text": saved("", "\r\n"), "spans": []}
    save(tmp_path, {"gold.tsv": table(), "p.jsonl": json.dumps(line)})
    pair = read_pair(tmp_path / "gold.tsv", tmp_path / "p.jsonl")
    assert [(m.off0, m.off1, m.span) for m in pair.gold["d"]] == list(places("", "\r\n"))
    save(tmp_path, {"d.txt": TEXT + " more"})
    with pytest.raises(UserError, match="the text of 'd' is not the one in"):
        read_pair(tmp_path / "gold.tsv", tmp_path / "p.jsonl")


def test_gold_is_checked_against_texts_that_lie_elsewhere(tmp_path):
    files = {"gold.tsv": table(), "p.tsv": table("", "\r\n"), "x/y/d.txt": saved("", "\r\n")}
    paths = [save(tmp_path, files) / name for name in ("gold.tsv", "p.tsv", "x")]
    pair = read_pair(*paths)
    assert [m.off1 for m in pair.gold["d"]] == [m.off1 for m in pair.predicted["d"]] == [13, 35, 46]
    save(tmp_path, {"x/y/d.txt": f"Un {TEXT}"})
    with pytest.raises(UserError, match=r"gold\.tsv, line 2"):
        read_pair(*paths)
