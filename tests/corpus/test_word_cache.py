from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st
from tokenizers import AddedToken, Tokenizer, models, normalizers, pre_tokenizers, trainers
from transformers import PreTrainedTokenizerFast

from corpus.export import word_cache
from corpus.export.word_cache import WordCache, number_words
from meda_core.normal_form import normalise
from meda_core.spacing import add_spacing
from meda_core.tokenizer import TextEncoder
from tests.builders import sentences

PIECES = [" ", " ", " og ", "Du skal", "0,5", "~", "▁", "'s", "<s>", "[SEP]", "¨", "\u0301", "中"]
TEXTS = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=12).map("".join)
PARAGRAPHS = st.lists(TEXTS.map(normalise).filter(bool), min_size=1, max_size=8)
ROLES = {f"{role}_token": f"<{role}>" for role in ("unk", "cls", "sep", "pad", "mask")}

encoder_of = cache(TextEncoder)


def assert_same_ids(encoder, paragraphs, spacing=False):
    words = WordCache(encoder, spacing=spacing)
    expected = encoder.encode([add_spacing(text) if spacing else text for text in paragraphs])
    for _ in ("cold", "warm"):
        ids, lengths = words.encode(number_words(paragraphs, words.splits))
        assert ids.tolist() == [token for own in expected for token in own]
        assert lengths.tolist() == list(map(len, expected))


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta"])
@given(PARAGRAPHS, st.booleans())
def test_cached_words_give_the_tokenizers_own_ids(model_of, family, paragraphs, spacing):
    encoder = encoder_of(str(model_of(family)))
    assert encoder.splits_at_spaces()
    assert_same_ids(encoder, paragraphs, spacing)


@pytest.mark.parametrize(
    ("normalizer", "pre_tokenizer", "added", "splits"),
    [
        (normalizers.NFKC(), pre_tokenizers.Metaspace(prepend_scheme="first"), "zz", True),
        (normalizers.NFC(), pre_tokenizers.ByteLevel(), "    ", True),
        (None, pre_tokenizers.Metaspace(split=False), "zz", False),
        (None, pre_tokenizers.ByteLevel(use_regex=False), "zz", False),
        (None, None, "zz", False),
        (normalizers.Replace("Du skal", "Tag"), pre_tokenizers.Whitespace(), "zz", False),
        (None, pre_tokenizers.Whitespace(), "Du skal", False),
        (None, pre_tokenizers.ByteLevel(), AddedToken("og", rstrip=True), False),
    ],
)
def test_words_are_cached_only_where_the_definition_allows(
    tmp_path, monkeypatch, normalizer, pre_tokenizer, added, splits
):
    monkeypatch.setattr(word_cache, "MAX_WORDS", 10)
    backend = Tokenizer(models.BPE(unk_token="<unk>"))
    backend.normalizer, backend.pre_tokenizer = normalizer, pre_tokenizer
    trainer = trainers.BpeTrainer(vocab_size=400, special_tokens=[*ROLES.values()])
    backend.train_from_iterator(sentences(), trainer)
    backend.add_tokens([added])
    PreTrainedTokenizerFast(tokenizer_object=backend, **ROLES).save_pretrained(tmp_path)
    encoder = TextEncoder(str(tmp_path))
    assert encoder.splits_at_spaces() == splits
    assert_same_ids(encoder, [*sentences(), "Du skal spise og drikke ~ 2 l"])
