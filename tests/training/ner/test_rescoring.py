import json
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import meda
from meda_core.errors import UserError
from meda_core.tokenizer import TextEncoder
from tests.training.ner.cases import train, write_cases
from training.ner.habits import Habits, Role, count_habits, forms_of
from training.ner.mentions import Document, Mention
from training.ner.rescoring import Rescorer
from training.ner.words import split_words


@pytest.fixture(scope="module")
def words_of(model_of):
    encoder = TextEncoder(str(model_of()))
    return lambda text: split_words([text], encoder, spacing=False, room=100)[0]


def test_habits_count_what_several_documents_share(words_of):
    texts = {
        "Type 2 diabetes hos Nielsen": [(0, 3, "D"), (4, 5, "N")],
        "ved type 12 DIABETES hos Berg og Berg": [(1, 4, "D"), (5, 6, "N"), (7, 8, "N")],
        "ikke type 1 diabetes": [],
    }
    count = count_habits([(forms_of(t, words_of(t)), runs) for t, runs in texts.items()]).count
    assert count(Role.OCCURS, "type 0 diabetes") == 3
    assert count(Role.MENTION, "type 0 diabetes", "D") == count(Role.AFTER, "hos", "D") == 2
    assert count(Role.FIRST, "type", "D") == count(Role.LAST, "diabetes", "D") == 2
    assert count(Role.MENTION, "type 0 diabetes", "N") == 0
    for name in ("nielsen", "berg"):
        assert not any(count(role, name, label) for role in Role for label in ("", "N"))


def test_a_rescorer_tells_apart_what_the_network_cannot(words_of):
    text, marked, unmarked = "astma og hoste", (0, 5, "D"), (9, 14, "D")
    words, spans = words_of(text), {marked: 0.4, unmarked: 0.4}
    habits = count_habits([(forms_of(text, words), [(0, 1, "D")])] * 5)
    document = Document("a", text, (Mention(*marked, "astma"),))
    scores = Rescorer.fit(habits, [(document, words, spans)] * 20).rescore(text, words, spans)
    assert scores[marked] > 0.9 > 0.1 > scores[unmarked]


def test_a_rescorer_learns_how_far_to_trust_the_network(words_of):
    text, span, draw = "astma", (0, 5, "D"), random.Random(0)
    words, mention = words_of(text), Mention(*span, text)
    documents = [Document("a", text, (mention,) * (draw.random() < 0.6)) for _ in range(2000)]
    rescorer = Rescorer.fit(Habits({}), [(each, words, {span: 0.95}) for each in documents])
    assert rescorer.rescore(text, words, {span: 0.95})[span] == pytest.approx(0.6, abs=0.03)


@given(st.text("aå1 (.\ufb01\U0001f600\n", max_size=30), st.floats(0.01, 0.99))
def test_without_evidence_the_networks_probability_stands(words_of, text, probability):
    words = words_of(text)
    ends = zip(words.off0.tolist(), np.roll(words.off1, -1).tolist(), strict=True)
    spans = {(off0, off1, "D"): probability for off0, off1 in ends if off0 < off1}
    rescorer = Rescorer.fit(Habits({}), [(Document("a", text), words, {})])
    assert rescorer.rescore(text, words, spans) == pytest.approx(spans)


def test_the_rescorer_is_a_part_of_the_taggers_folder(tmp_path, model_of):
    data, out = write_cases(tmp_path / "data"), tmp_path / "out"
    train(data, out, model_of(), keep_epochs=(5,))
    stored = (out / "rescoring.json").read_text()
    assert json.loads(stored)["counts"] and "astma" not in stored
    plain, rescored = (
        meda.load(folder).predict(["Patienten har astma."])[0][0]
        for folder in (out / "epoch-5", out)
    )
    assert plain.span == rescored.span == "astma" and plain.confidence != rescored.confidence
    for damaged in (stored[:50], "[]", '{"counts": {}, "weights": {}}'):
        (out / "rescoring.json").write_text(damaged)
        with pytest.raises(UserError, match="missing or damaged"):
            meda.load(out)


def test_plain_spans_store_no_counts(tmp_path, model_of):
    train(write_cases(tmp_path / "data"), tmp_path / "out", model_of(), decoding="spans", epochs=1)
    assert not (tmp_path / "out/rescoring.json").exists()
