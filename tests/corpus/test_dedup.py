import random

import numpy as np
import pytest
from datasketch import MinHash
from hypothesis import given
from hypothesis import strategies as st

from corpus.dedup.minhash import fingerprints, shingles, signatures
from corpus.dedup.survivors import choose_survivors
from corpus.dedup.words import read_words
from tests.builders import words


def survivors(texts):
    judged, chosen = choose_survivors(
        fingerprints(texts),
        np.ones(len(texts), bool),
        lambda wanted: [texts[i] for i in wanted],
        0.8,
    )
    assert judged.tolist() == list(range(len(texts)))
    return chosen.tolist()


def jaccard(first, second):
    a, b = ({*zip(w, w[1:], w[2:], strict=False)} for w in (first.split(), second.split()))
    return len(a & b) / len(a | b)


def framed(middle):
    return " ".join([*words(100, "before"), middle, *words(100, "after")])


@given(st.lists(st.text("abæ 5.", max_size=40), max_size=6))
def test_signatures_are_datasketchs_however_they_are_batched(texts):
    batched = signatures(*shingles(read_words(texts)))
    for text, signature, fingerprint in zip(texts, batched, fingerprints(texts), strict=True):
        reference = MinHash(60, seed=1, hashfunc=lambda value: value % 2**32, scheme="affine32")
        for shingle in shingles(read_words([text]))[0].tolist():
            reference.update(shingle)
        assert signature.tolist() == reference.hashvalues.tolist()
        assert fingerprint == fingerprints([text])[0]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("tag 5 mg", "tag 50 mg"),
        ("tag 0,5 mg", "tag 5 mg"),
        ("tag .5 mg", "tag 5 mg"),
        ("tag 5 mg", "tag 5 mikrogram"),
        ("tag 5 ampuller", "tag 5 hætteglas"),
        ("tag 5 mg/kg", "tag 5 mg/m²"),
        ("tag 5 mg pr. dosis", "tag 5 mg pr. behandling"),
        ("tag 5 mg dagligt", "tag 5 mg ugentligt"),
        ("tag 5 mg om dagen", "tag 5 mg om ugen"),
        ("tag to tabletter", "tag tre tabletter"),
        ("tag en tablet", "tag ½ tablet"),
        ("i enogtyve dage", "i otteogtyve dage"),
        ("tag 5 mg og så 10 mg", "tag 10 mg og så 5 mg"),
        ("ved -5 grader", "ved 5 grader"),
        ("ved - 5 grader", "ved 5 grader"),
        ("giv 5 mIE", "giv 5 MIE"),
        ("ved behandlet astma", "ved ubehandlet astma"),
        ("tag en og en halv tablet", "tag en halv tablet"),
        ("1 tablet morgen, middag og aften", "1 tablet morgen og aften"),
        ("tages om morgenen", "tages om aftenen"),
        ("tages en gang", "tages flere gange"),
        ("dosis øges", "dosis nedsættes"),
        ("gives til børn", "gives til voksne"),
        ("gives intravenøst", "gives intratekalt"),
        ("er < 30", "er > 30"),
        ("børn over 12 år", "børn under 12 år"),
        ("er 10⁹/l", "er 10⁶/l"),
        ("du må køre", "du må ikke køre"),
        ("må ikke deles men må knuses", "må deles men må ikke knuses"),
        ("med mad", "uden mad"),
        ("ved hypotension", "ved hypertension"),
        ("you may drive", "you mustn't drive"),
    ],
)
def test_another_number_unit_or_negation_is_never_a_duplicate(first, second):
    assert jaccard(framed(first), framed(second)) > 0.9
    assert survivors([framed(first), framed(second)]) == [0, 1]


@pytest.mark.parametrize("second", ["kontakt apoteket om 5 mg", "KONTAKT – (Lægen) om 5 mg."])
def test_other_small_changes_are_duplicates(second):
    assert survivors([framed("kontakt lægen om 5 mg"), framed(second)]) == [0, 0]


def test_a_chain_of_small_changes_joins_only_texts_that_are_alike():
    current, texts = words(60, 0), []
    for step in range(15):
        texts.append(" ".join(current))
        current[4 * step] = words(1, f"new {step}")[0]
    chosen = survivors(texts)
    assert 5 <= len(set(chosen)) < len(texts)
    for text, survivor in zip(texts, chosen, strict=True):
        assert chosen[survivor] == survivor
        assert jaccard(text, texts[survivor]) >= 0.8


def test_precision_and_recall_against_exact_similarity():
    draw, texts = random.Random(1), []
    for pair in range(600):
        original = words(draw.randint(20, 80), pair)
        changed = [words(1, draw.random())[0] if draw.random() < 0.03 else w for w in original]
        texts += [" ".join(original), " ".join(changed)]
    true = {n + 1 for n in range(0, len(texts), 2) if jaccard(texts[n], texts[n + 1]) >= 0.8}
    found = {index for index, survivor in enumerate(survivors(texts)) if survivor != index}
    assert 200 < len(true) < 500
    assert found <= true
    assert len(found) / len(true) >= 0.99
