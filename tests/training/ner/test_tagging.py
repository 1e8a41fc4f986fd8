"""Words, windows and logits, for WordPiece, BPE and SentencePiece."""

import unicodedata
from functools import cache
from itertools import pairwise

import numpy as np
import pytest
import torch
from hypothesis import example, given
from hypothesis import strategies as st
from transformers import AutoModelForTokenClassification

from tests.builders import FAMILIES
from tests.training.ner.cases import cases
from training.ner.decoding import find_mentions
from training.ner.inputs import Inputs
from training.ner.mentions import Mention
from training.ner.settings import NerSettings
from training.ner.tagger import Tagger
from training.ner.tags import tag_names, tags_of
from training.ner.windows import windows
from training.ner.words import split_words
from training.runtime import solo_runtime
from training.settings import Device, Precision

TYPES = ["MIDDEL", "SYGDOM"]
TOKENIZERS = ["bert", "roberta", "xlm-roberta"]
RUNTIME = solo_runtime(Device.CPU, Precision.FP32)
PIECES = [
    *("feber", "Høj", "é", "e\u0301", "a\u030a", "ﬁbrose", "İ", "ß", "10⁹", "½", "™", "µg", "中文"),
    *("😀", "👩‍⚕️", "🇩🇰", ").", "(", "-", ". ", "<s>", "[SEP]", "<mask>", "▁", "##", "x" * 150),
    *(" ", "  ", "\n", "\r\n", "\t", "\xa0", "\u2009", "\u200b", "\xad", "\ufeff", "\0", "\ufffd"),
    *("\ud800", "\u0301", "\x1c", "\x85"),
]
odd_texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=60).map("".join)


@cache
def untrained(model, **settings):
    tagger = Tagger.new(NerSettings(model=str(model), **settings), TYPES)
    tagger.model.network.eval()
    return tagger


def words_of(tagger, text, spacing=False):
    return split_words([text], tagger.model.encoder, spacing=spacing, room=30)[0]


@pytest.mark.parametrize("family", TOKENIZERS)
@pytest.mark.parametrize("decoding", ["spans", "tags"])
@given(texts=st.lists(odd_texts, min_size=1, max_size=3))
@example(texts=["", " \n", "\ufffd"])
def test_every_prediction_is_a_slice_of_the_text(model_of, family, decoding, texts):
    tagger = untrained(model_of(family), decoding=decoding, threshold=0.01)
    inputs = Inputs(tagger, texts, RUNTIME)
    for text, spans in zip(texts, inputs.spans(inputs.log_probabilities()), strict=True):
        found = find_mentions(text, [spans], tagger.reading)
        assert found or "feber" not in text or decoding == "tags"
        assert all(a.off1 <= b.off0 for a, b in pairwise(found))
        for each in found:
            assert text[each.off0 : each.off1] == each.span == each.span.strip() != ""
            assert 0 < each.confidence <= 1


@pytest.mark.parametrize("family", TOKENIZERS)
@given(before=odd_texts, after=odd_texts, spacing=st.booleans())
def test_a_mention_keeps_its_offsets_whatever_surrounds_it(
    model_of, family, before, after, spacing
):
    tagger, span = untrained(model_of(family)), "ﬁbrose  i le\u0301ver (type 2)"
    text = f"{before} {span}.{after}"
    gold = Mention(len(before) + 1, len(before) + 1 + len(span), "SYGDOM", span)
    inputs = Inputs(tagger, [text], RUNTIME)
    inputs.words = [words_of(tagger, text, spacing)]
    certain = torch.eye(5)[tags_of(inputs.words[0], [gold], TYPES)].log()
    assert find_mentions(text, list(inputs.spans([certain])), tagger.reading) == [gold]


@pytest.mark.parametrize("family", TOKENIZERS)
@given(text=odd_texts)
def test_each_word_is_tagged_in_one_window_that_fits(model_of, family, text):
    words = words_of(untrained(model_of(family)), text)
    cut = list(windows(words, 30))
    assert [n for each in cut for n in range(each.first, each.stop)] == list(range(len(words)))
    for start, first, stop, end in cut:
        assert start <= first < stop <= end
        assert words.edges[end] - words.edges[start] <= 30


@pytest.mark.parametrize("family", TOKENIZERS)
def test_the_model_meets_one_text_however_it_was_saved(model_of, family):
    tagger, clean = untrained(model_of(family)), "Én fibrose på 2 cm."
    saved = unicodedata.normalize("NFD", "\ufeffÉn  ﬁ\xadbrose\r\npå\xa02 cm.\n")
    assert words_of(tagger, saved).ids.tolist() == tagger.model.encoder.encode([clean])[0]


def test_windows_end_with_sentences_and_a_cut_sentence_is_read_from_both_sides(model_of):
    text = "Ro i dag. Hun har ca. 2 sår.\nPlan\n" + "og så " * 30
    words = words_of(untrained(model_of()), text)
    assert [text[words.off0[n] :][:4] for n in words.sentences] == ["Hun ", "Plan"]
    first, second, third, *_ = windows(words, 30)
    assert first.stop == first.end == second.start == words.sentences[-1]
    assert third.start < third.first == second.stop < second.end


def test_of_overlapping_mentions_the_longest_is_learnt(model_of):
    text = "høj feber og hoste"
    spans = [(0, 9, "SYGDOM"), (4, 9, "MIDDEL"), (4, 12, "MIDDEL"), (14, 18, "SYGDOM")]
    mentions = [Mention(a, b, label, text[a:b]) for a, b, label in spans]
    tags = tags_of(words_of(untrained(model_of()), text), mentions, TYPES)
    assert [tag_names(TYPES)[tag] for tag in tags] == ["B-SYGDOM", "I-SYGDOM", "O", "B-SYGDOM"]


@pytest.mark.parametrize("family", FAMILIES)
def test_a_pass_has_the_logits_and_gradient_of_the_stock_model(model_of, family):
    tagger = untrained(model_of(family, 0.0), freeze_word_embeddings=False)
    ours, encoder = tagger.model.network, tagger.model.encoder
    stock = AutoModelForTokenClassification.from_pretrained(model_of(family, 0.0), num_labels=5)
    stock.load_state_dict(ours.state_dict())
    texts = ["Patienten har høj feber i dag", "Ro", "Hun gik", "astma"]
    inputs, expected = Inputs(tagger, texts, RUNTIME), []
    for text, words in zip(texts, inputs.words, strict=True):
        rows = stock(encoder.tokenizer(text, return_tensors="pt")["input_ids"]).logits[0, 1:]
        expected += [
            (rows[a] + rows[a + 1 : b, [0, 2, 2, 4, 4]].sum(0)) / (b - a)
            for a, b in pairwise(words.edges.tolist())
        ]
    logits = inputs.logits(np.arange(4))
    torch.testing.assert_close(logits, torch.stack(expected))
    torch.testing.assert_close(
        torch.autograd.grad(logits.square().sum(), [*ours.parameters()]),
        torch.autograd.grad(torch.stack(expected).square().sum(), [*stock.parameters()]),
    )


def test_a_text_gets_the_same_opinion_in_any_company(model_of):
    tagger, texts = untrained(model_of()), [each.text for each in cases(5, 0, sentences=9)]
    together = Inputs(tagger, texts, RUNTIME).log_probabilities()
    alone = [Inputs(tagger, [text], RUNTIME).log_probabilities()[0] for text in texts]
    torch.testing.assert_close(together, alone)
