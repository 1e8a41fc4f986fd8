import pytest
from transformers import AutoTokenizer

from meda_core.errors import UserError
from meda_core.tokenizer import TextEncoder
from tests.builders import sentences


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta"])
def test_ids_are_the_tokenizers_own_and_the_fingerprint_survives_saving(model_of, tmp_path, family):
    encoder, own = (
        TextEncoder(str(model_of(family))),
        AutoTokenizer.from_pretrained(model_of(family)),
    )
    framed = [[encoder.cls_id, *ids, encoder.sep_id] for ids in encoder.encode(sentences())]
    assert framed == own(sentences())["input_ids"]
    encoder.save(tmp_path)
    assert TextEncoder(str(tmp_path)).fingerprint() == encoder.fingerprint()


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta"])
def test_a_special_token_in_the_text_stays_text(model_of, family):
    encoder = TextEncoder(str(model_of(family)))
    (ids,) = encoder.encode([" ".join(encoder.tokenizer.all_special_tokens)])
    assert not {encoder.cls_id, encoder.sep_id, encoder.pad_id, encoder.mask_id} & set(ids)


def test_lower_casing_changes_the_fingerprint_and_is_seen_to_strip_accents(model_of, tmp_path):
    AutoTokenizer.from_pretrained(model_of(), do_lower_case=True).save_pretrained(tmp_path)
    cased, uncased = TextEncoder(str(model_of())), TextEncoder(str(tmp_path))
    assert cased.fingerprint() != uncased.fingerprint()
    assert (cased.confuses("på", "pa"), uncased.confuses("på", "pa")) == (False, True)


def test_a_folder_without_tokenizer_files_is_refused(model_of, tmp_path):
    (tmp_path / "config.json").write_bytes((model_of() / "config.json").read_bytes())
    with pytest.raises(UserError, match="tokenizer"):
        TextEncoder(str(tmp_path))


def test_the_encoder_and_its_tokenizer_leave_each_other_as_they_are(model_of):
    encoder, text = TextEncoder(str(model_of())), "og [SEP] og så videre"
    own, ids = encoder.tokenizer(text)["input_ids"], encoder.encode([text])
    assert encoder.tokenizer(text)["input_ids"] == own
    encoder.tokenizer(text, truncation=True, max_length=3, padding="max_length")
    assert encoder.encode([text]) == ids
