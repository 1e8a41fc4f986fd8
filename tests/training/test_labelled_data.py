import csv
import json
import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from meda_core.errors import UserError
from tests.builders import words
from training.classify.data import read_labelled
from training.classify.data_settings import DataSettings
from training.classify.labels import label_key


def read(path, **settings):
    return read_labelled(path, DataSettings(**settings))


def write(path, header, rows):
    with path.open("w", newline="") as stream:
        csv.writer(stream).writerows([header.split(","), *rows])
    return path


def folder(path, **files):
    usual = {"train": "a,ja\nb,nej\n", "validation": "c,ja\nd,nej\n", "test": "e,ja\nf,nej\n"}
    for split, rows in (usual | files).items():
        if rows is not None:
            (path / f"{split}.csv").write_text(f"text,label\n{rows}")
    return path


def examples(count=100, patients=25):
    """Texts, of which a fifth are positive, and their patients."""
    return [
        (f"hemmelig {word}", "nej" if n % 5 else "ja", f"hemmelig{n * patients // count}")
        for n, word in enumerate(words(count, seed=1))
    ]


def splits(data):
    return data.train, data.validation, data.test


def refusal(path, **settings):
    with pytest.raises(UserError) as raised:
        read(path, **settings)
    message = str(raised.value).replace(str(path), "DATA")
    assert "hemmelig" not in message
    return message


def test_splits_may_differ_in_format_and_in_the_spelling_of_labels(tmp_path):
    (tmp_path / "Train.CSV").write_bytes(
        "Text;Label\nSår;Ja\nØre;nej\nNæse;ja \nTå;Ja".encode("cp1252")
    )
    (tmp_path / "train.xlsx").write_text("what the CSV file was saved from")
    (tmp_path / "dev.jsonl").write_text('{"text": "a", "label": "NEJ"}')
    (tmp_path / "test.tsv").write_text("label\ttext\nJA.\tb, c")
    data = read(tmp_path)
    assert data.classes == ["Ja", "nej"]
    assert [(split.texts, split.labels) for split in splits(data)] == [
        (["Sår", "Øre", "Næse", "Tå"], [0, 1, 0, 0]),
        (["a"], [1]),
        (["b, c"], [0]),
    ]
    assert data.notes[:2] == [
        "The folder has 4 tables. Read: Train.CSV, dev.jsonl, test.tsv.",
        "The class 'Ja' is also spelt 'JA.', 'ja': Train.CSV, row 4; test.tsv, row 2.",
    ]
    # What 0.1.0 stored with a run on these files.
    assert data.checksum() == "e806a5555e13880e9f78f027c10f9bca92f27687856d6f4057120fee1ef4f19d"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"test": "a,ja\nhemmelig,hemmelig"}, "test.csv, row 3: the training file has no such"),
        ({"test": '"a\nb",ja\nc,hemmelig'}, "test.csv, row 3 (line 4): the training file has no"),
        ({"train": "hemmelig,\n"}, "no row with both 'text' and 'label'"),
        ({"train": "hemmelig,ja\n"}, "two or more labels"),
        ({"train": "".join(f"ja,hemmelig {n}\n" for n in range(11))}, "columns swapped"),
        ({"train": "a,ja\nb,nej\nja,hemmelig og meget syg"}, "row 4: the label looks like a text"),
        ({"train": "a,ja\n" * 3 + f"{'b' * 50},spørg om hemmelig i morgen"}, "row 5: the label"),
        ({"train": "a,ja\nb,010190-1234"}, "row 3: the label looks like a CPR number"),
        ({"validation": ""}, "has no rows"),
        ({"dev": ""}, "several validation files"),
        ({"test": None, "my_test": ""}, "my_test.csv the test file? Name it test.csv"),
        ({"train": None}, "has no train file"),
        ({"validation": None}, "too few rows for validation once every class is in training"),
    ],
)
def test_bad_data_is_pointed_to_and_never_quoted(tmp_path, files, message):
    assert message in refusal(folder(tmp_path, **files))


def test_a_file_without_a_header_is_not_quoted(tmp_path):
    path = write(tmp_path / "a.csv", "hemmelig,ja", examples())
    assert "no header with the columns text and label" in refusal(path)
    assert "--text-column" in refusal(path)


@pytest.mark.parametrize(
    "same",
    [("Positiv", "positiv", "POSITIV."), ("1", "1.0", "1,00"), ("-1", "-1.0"), ("1,5", "1.5")],
)
def test_spellings_of_one_label(same):
    assert len(set(map(label_key, same))) == 1


def test_signs_and_numbers_keep_labels_apart():
    labels = "+ - +/- ++ ? . ... A A+ A- 1 -1 +1 10 1.000 1.1 1.10 01 <5 >5 5 sår sar"
    assert len(set(map(label_key, labels.split()))) == len(labels.split())


def test_json_labels_may_be_numbers_and_may_be_missing_but_not_lists(tmp_path):
    labels = [0, 1.0, 1, 0.0] * 10 + [None, float("nan")]
    lines = [json.dumps({"Sætning": f"t{n}", "klasse": each}) for n, each in enumerate(labels)]
    path = tmp_path / "a.jsonl"
    path.write_text("\n".join(lines))
    data = read(path)
    assert list(map(float, data.classes)) == [0, 1]
    assert data.notes[0] == "Skipped for lack of a text or a label (2): a.jsonl, line 41, line 42."
    path.write_text('{"text": "a", "label": ["hemmelig", "b"]}')
    assert "line 1: 'label' holds several values" in refusal(path)


def test_one_file_is_split_by_class_and_each_row_can_be_traced(tmp_path):
    rows = [row[:2] for row in examples()] + [(f"sjælden {n}", "måske") for n in range(3)]
    path = write(tmp_path / "data.csv", "Tekst,Kategori", rows)
    (tmp_path / "~$data.xlsx").touch()
    (tmp_path / "README.txt").touch()
    data = read(path)
    assert read(tmp_path) == data
    assert [Counter(split.labels) for split in splits(data)] == [
        {0: 16, 1: 1, 2: 64},
        {0: 2, 1: 1, 2: 8},
        {0: 2, 1: 1, 2: 8},
    ]
    for split in splits(data):
        assert split.groups is None
        assert [rows[origin.place.row - 2][0] for origin in split.rows] == split.texts


@given(st.integers(0, 10**6), st.integers(30, 100))
def test_no_text_or_patient_is_in_two_splits_whatever_the_order(tmp_path_factory, seed, patients):
    draw, rows = random.Random(seed), examples(200, patients)
    for text, label, _ in draw.sample(rows, 8):
        rows.append((text.upper().replace(" ", "  "), label, draw.choice(rows)[2].upper()))
    path = write(tmp_path_factory.mktemp("data") / "a.csv", "text,label,cpr", rows)
    data = read(path, group="CPR")
    found = [[rows[origin.place.row - 2] for origin in split.rows] for split in splits(data)]
    assert sorted(row for part in found for row in part) == sorted(rows)
    for column in (0, 2):
        parts = [{row[column].lower().replace(" ", "") for row in part} for part in found]
        assert sum(map(len, parts)) == len(set().union(*parts))
    assert all(12 <= len(split.texts) <= 30 for split in splits(data)[1:])
    assert not any(data.test_seen) and "hemmelig" not in str(data.notes).lower()
    again = read(write(path, "text,label,cpr", draw.sample(rows, len(rows))), group="cpr")
    assert (again.checksum(), again.test.groups) == (data.checksum(), data.test.groups)


def test_three_patients_make_three_splits_and_two_do_not(tmp_path):
    path = write(tmp_path / "a.csv", "text,label,pt", examples(30, patients=3))
    assert [set(split.groups) for split in splits(read(path, group="pt"))] == [{0}, {1}, {2}]
    write(path, "text,label,pt", examples(30, patients=2))
    assert "makes only 2 parts of its 30 rows" in refusal(path, group="pt")


def test_a_sentence_that_ties_all_patients_together_is_pointed_to(tmp_path):
    shared = [("hemmelig", "nej", f"hemmelig{n}") for n in range(25)]
    message = refusal(write(tmp_path / "a.csv", "text,label,pt", examples() + shared), group="pt")
    assert "equal texts tie 25 groups together" in message
    assert "The most shared text is in a.csv, row 102, row 103" in message


def test_a_class_of_one_patient_is_trained_on_and_said_to_be_untested(tmp_path):
    rows = examples() + [(f"sjælden {n}", "måske", "ene") for n in range(5)]
    data = read(write(tmp_path / "a.csv", "text,label,pt", rows), group="pt")
    assert data.train.labels.count(data.classes.index("måske")) == 5
    assert "The test split has no example of 'måske'." in data.notes


ID_NAMES = "CPR,cpr-nr.,PatientID,patient,pt_id,Pt. nr,MRN,Forløb,forløbsnummer,journalnr,id,pnr"
ID_NAMES += ",subject_id,Personnummer,anon_patient,record_id,patientens CPR,medical record number"


@pytest.mark.parametrize("name", ID_NAMES.split(","))
def test_a_file_with_patient_ids_waits_for_the_users_choice(tmp_path, name):
    path = write(tmp_path / "a.csv", f"text,label,{name}", examples())
    assert f"--group '{name.lower()}'" in refusal(path)
    assert read(path, group="None").test.groups is None
    assert len(set(read(path, group=name).train.groups)) < 25


@pytest.mark.parametrize("name", ["id", "patient_alder", "dept_id", "concept_id", "journaltekst"])
def test_other_columns_do_not_hold_up_the_split(tmp_path, name):
    rows = [(*row[:2], n) for n, row in enumerate(examples())]
    assert len(read(write(tmp_path / "a.csv", f"text,label,{name}", rows)).test.texts) == 10


def test_cpr_numbers_are_known_by_shape_and_in_any_spelling(tmp_path):
    forms = ["010190-{}", "010190{}", "10190{}", "010190 {}"]
    rows = [(*row[:2], forms[n % 4].format(1000 + n // 4)) for n, row in enumerate(examples())]
    path = write(tmp_path / "a.csv", "text,label,", rows)
    assert "a column without a name" in refusal(path) and "10190" not in refusal(path)
    data = read(write(path, "text,label,x", rows), group="x")
    assert Counter(n for split in splits(data) for n in split.groups) == dict.fromkeys(range(25), 4)


def test_a_row_without_its_patient_is_refused(tmp_path):
    path = write(tmp_path / "a.csv", "text,label,pt", [*examples(), ("hemmelig", "ja", " ")])
    assert "row 102: 'pt' is empty" in refusal(path, group="pt")


def test_a_missing_validation_file_is_split_off_train(tmp_path):
    folder(tmp_path, validation=None)
    write(tmp_path / "train.csv", "text,label,patient", examples())
    assert "looks like a patient id" in refusal(tmp_path)
    data = read(tmp_path, group="none")
    assert [len(split.texts) for split in splits(data)] == [90, 10, 2]


def test_a_split_column_is_honoured(tmp_path):
    names = ["Træning", "dev", "TEST"]
    rows = [(*row[:2], names[n % 3]) for n, row in enumerate(examples(30))]
    path = write(tmp_path / "a.csv", "text,label,Split", rows)
    expected = [[row[0] for row in rows[start::3]] for start in range(3)]
    assert [split.texts for split in splits(read(path))] == expected
    write(path, "text,label,Split", [*rows, ("a", "ja", "hemmelig")])
    assert "row 32: 'split' must be train, validation or test" in refusal(path)


def test_what_flatters_ready_made_splits_is_counted(tmp_path):
    header, rows = "text,label,cpr", examples(20, patients=5)
    write(tmp_path / "train.csv", header, [*rows, ("5 mg", "ja", "x"), ("1 5", "ja", "x")])
    write(tmp_path / "validation.csv", header, [("a", "ja", "y"), ("b", "nej", "y"), ("c", "", "")])
    write(tmp_path / "test.csv", header, [("5MG", "nej", "z"), ("15", "ja", "hemmelig0")])
    data = read(tmp_path, group="cpr")
    assert (data.test_seen, data.test.groups) == ([True, False], [7, 0])
    assert data.notes == [
        "Skipped for lack of a text or a label (1): validation.csv, row 4.",
        "1 of 2 test texts occur in training: test.csv, row 2.",
        "1 of 2 groups in test are also in train, which can flatter the scores: test.csv, row 3.",
        "Equal texts have conflicting labels, and are kept as they are (1 in all, on 2 rows): "
        "[test.csv, row 2; train.csv, row 22].",
    ]
    assert "not checked for shared patients" in read(tmp_path).notes[1]
