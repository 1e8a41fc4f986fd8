import random

import numpy as np
import pytest
from datasketch import MinHash
from hypothesis import given
from hypothesis import strategies as st

from corpus.dedup import buckets, lexicon
from corpus.dedup import survivors as choosing
from corpus.dedup.minhash import fingerprints, shingles, signatures
from corpus.dedup.survivors import UNKNOWN, choose_survivors
from corpus.dedup.texts import survivors_of
from corpus.dedup.vocabulary import describe
from corpus.dedup.words import read_words
from tests.builders import words


def survivors(texts):
    return survivors_of(texts, 0.8).tolist()


def shingles_of(texts):
    read = read_words(texts)
    return shingles(read.hashes, read.counts)


def jaccard(first, second):
    a, b = ({*zip(w, w[1:], w[2:], strict=False)} for w in (first.split(), second.split()))
    return len(a & b) / len(a | b)


def framed(middle):
    return " ".join([*words(100, "before"), middle, *words(100, "after")])


@given(
    st.lists(
        st.text("abæ 5.-", max_size=40) | st.integers(60, 200).map(lambda n: " ".join(words(n, n))),
        max_size=6,
    )
)
def test_signatures_are_datasketchs_however_they_are_batched(texts):
    batched, prints = signatures(*shingles_of(texts)).T, fingerprints(read_words(texts))
    for text, signature, fingerprint in zip(texts, batched, prints, strict=True):
        reference = MinHash(60, seed=1, hashfunc=int, scheme="affine32")
        reference.update_batch(shingles_of([text])[0].tolist())
        assert signature.tolist() == reference.hashvalues.tolist()
        assert fingerprint == fingerprints(read_words([text]))[0]


def test_the_lexicon_gives_each_word_its_own_hash_when_slots_clash_and_it_fills_up(monkeypatch):
    monkeypatch.setattr(lexicon, "_TO_SLOT", np.uint64(60))
    monkeypatch.setattr(lexicon, "CAPACITY", 100)
    draw, cache = random.Random(0), lexicon.Lexicon()
    for _ in range(20):
        pieces = [
            "a" * draw.randrange(30) + draw.choice("bcÆ(") + "a" * draw.randrange(3)
            for _ in range(60)
        ]
        lengths = np.array([len(piece.encode()) for piece in pieces])
        ends = np.cumsum(lengths + 1) - 1
        entries = cache.look_up(" ".join(pieces).encode(), ends - lengths, ends)
        expected = lexicon.hash_words(describe(piece)[0] for piece in pieces)
        assert cache.forms[entries].tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("tag 5 mg", "tag 50 mg"),
        ("tag 2 teskefulde", "tag 2 spiseskefulde"),
        ("tag en teske", "tag en spiseske"),
        ("er 5 nanomol", "er 5 pikomol"),
        ("giv 10 mikrogr.", "giv 10 milligr."),
        ("give 5 litres", "give 5 millilitres"),
        ("tag 2 depottabletter", "tag 2 smeltetabletter"),
        ("giv 5 mg hver time", "giv 5 mg"),
        ("giv 5 mg,dagligt", "giv 5 g,dagligt"),
        ("giv tohundrede mg", "giv trehundrede mg"),
        ("give twenty mg", "give thirty mg"),
        ("giv faktor VIII", "giv faktor VII"),
        ("tabletter,ikke kapsler", "tabletter,samt kapsler"),
        ("alle, undtaget gravide", "alle, gravide"),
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
        ("giv 5 MBq", "giv 5 GBq"),
        ("giv 2 mio. IE", "giv 2 IE"),
        ("giv 2 Gy", "giv 2 Sv"),
        ("i 3 hele dage", "i 3 hele uger"),
        ("tages hver dag", "tages hver anden dag"),
        ("tag højst 4 tabletter", "tag 4 tabletter"),
        ("børn får 5 mg, voksne får 10 mg", "voksne får 5 mg, børn får 10 mg"),
        ("tages før maden", "tages efter maden"),
        ("er indiceret", "er kontraindiceret"),
        ("med mad", "uden mad"),
        ("ved hypotension", "ved hypertension"),
        ("ved subkutan brug", "ved intravenøs brug"),
        ("mens du får warfarin", "mens du får apixaban"),
        ("Metoprolol kan give", "Ramipril kan give"),
        ("under warfarinbehandling", "under heparinbehandling"),
        ("ibuprofens virkning", "diclofenacs virkning"),
        ("giv infliximab", "giv dabigatran etexilat"),
        ("you may drive", "you mustn't drive"),
    ],
)
def test_another_number_unit_or_negation_is_never_a_duplicate(first, second):
    assert jaccard(framed(first), framed(second)) > 0.9
    assert survivors([framed(first), framed(second)]) == [0, 1]


@pytest.mark.parametrize("second", ["kontakt apoteket om 5 mg", "KONTAKT – (Lægen) om 5 mg."])
def test_other_small_changes_are_duplicates(second):
    assert survivors([framed("kontakt lægen om 5 mg"), framed(second)]) == [0, 0]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("tal med lægen før rejsen", "tal med lægen om rejsen"),
        ("du må ikke køre bil", "du må ikke føre bil"),
        ("se punkt 4 nedenfor", "se punkt 4 herunder"),
        ("ved udslæt", "ved kløe"),
    ],
)
def test_an_edit_that_reverses_nothing_is_no_obstacle(first, second):
    assert survivors([framed(first), framed(second)]) == [0, 0]


def test_texts_without_shingles_merge_only_with_their_copies():
    assert survivors(["", "Kvalme", "Hoste", "Kvalme", "• •"]) == [0, 1, 2, 1, 4]


@pytest.mark.parametrize("seed", range(5))
def test_adding_texts_gives_the_result_of_starting_afresh(seed, monkeypatch):
    monkeypatch.setattr(buckets, "RIVALS_PER_BAND", 3)
    monkeypatch.setattr(choosing, "WORK_PER_STEP", 1_000)
    draw, variants = random.Random(seed), [words(50, 0)]
    for _ in range(80):
        variants.append(draw.choice(variants).copy())
        variants[-1][draw.randrange(50)] = words(1, draw.random())[0]
    texts = [" ".join(draw.choice(variants)) for _ in range(100)]
    old = np.sort(draw.sample(range(100), 92))
    known = np.full(100, UNKNOWN)
    known[old] = old[survivors([texts[index] for index in old])]
    read = read_words(texts)
    chosen = choose_survivors(
        fingerprints(read), read.counts, known, lambda wanted: [texts[i] for i in wanted], 0.8
    )
    assert chosen.tolist() == survivors(texts)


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
