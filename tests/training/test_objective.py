import numpy as np
import pytest
import torch
from transformers import AutoModelForMaskedLM

from meda_core.tokenizer import TextEncoder
from tests.builders import FAMILIES
from training import cpu_dropout
from training.cpu_dropout import keep_mask, use_cheap_dropout
from training.pretrain.masking import IGNORED, Masker
from training.pretrain.objective import MaskedLoss
from training.pretrain.shards import Shards


def masked_batch(model, shards):
    """Six rows, the last of them half padding."""
    encoder = TextEncoder(str(model))
    rows = Shards(shards).rows("train").take(np.arange(6))
    rows[-1, 16:] = encoder.pad_id
    masked = Masker(encoder, 0.15).mask(rows, np.arange(6), 0, 0)
    arrays = (masked.inputs, rows != encoder.pad_id, masked.positions, masked.labels)
    return [torch.from_numpy(array) for array in arrays]


def gradients(network):
    return {name: parameter.grad for name, parameter in network.named_parameters()}


@pytest.mark.parametrize("family", [*FAMILIES, "electra"])
@pytest.mark.parametrize("dropout", [0.0, 1e-9], ids=["fused attention", "attention with dropout"])
def test_loss_and_gradients_equal_the_stock_models(model_of, shards_of, family, dropout):
    """A rate of 1e-9 takes the dropout path and drops nothing."""
    model = model_of(family, dropout)
    inputs, attention_mask, positions, labels = masked_batch(model, shards_of(model))
    stock, ours = (AutoModelForMaskedLM.from_pretrained(model) for _ in range(2))
    all_labels = torch.full((inputs.numel(),), IGNORED).index_put((positions,), labels)
    expected = stock(inputs, attention_mask=attention_mask, labels=all_labels.view_as(inputs)).loss
    expected.backward()

    use_cheap_dropout(ours.train())
    loss = MaskedLoss(ours)(inputs, attention_mask, positions, labels) / (labels != IGNORED).sum()
    loss.backward()
    torch.testing.assert_close(loss, expected)
    torch.testing.assert_close(gradients(ours), gradients(stock), atol=1e-6, rtol=1e-4)


@pytest.mark.parametrize("family", FAMILIES)
def test_dropout_is_applied_where_and_as_the_stock_model_does(
    model_of, shards_of, monkeypatch, family
):
    """With one fixed pattern in place of both random masks, the outputs must agree."""

    def pattern(like, rate):
        return (torch.arange(like.numel()) % round(1 / rate) > 0).view(like.shape).to(like.dtype)

    def patterned_dropout(input, p, training=True, inplace=False):
        return input * pattern(input, p) / (1 - p)

    model = model_of(family)
    inputs, attention_mask, *_ = masked_batch(model, shards_of(model))
    stock = AutoModelForMaskedLM.from_pretrained(model, attn_implementation="eager").train()
    ours = AutoModelForMaskedLM.from_pretrained(model).train()
    use_cheap_dropout(ours)
    with monkeypatch.context() as patch:
        patch.setattr(torch.nn.functional, "dropout", patterned_dropout)
        expected = stock(inputs, attention_mask=attention_mask).logits
    monkeypatch.setattr(cpu_dropout, "keep_mask", pattern)
    logits = ours(inputs, attention_mask=attention_mask).logits
    torch.testing.assert_close(logits[attention_mask], expected[attention_mask])


@pytest.mark.parametrize("family", ["bert", "distilbert"])
def test_states_in_bf16_cost_little_more_accuracy_than_autocast(model_of, shards_of, family):
    model = model_of(family, 0.0)

    def gradient(mixed, bf16_states):
        network = AutoModelForMaskedLM.from_pretrained(model)
        loss = MaskedLoss(network)
        if bf16_states:
            loss.pass_states_in_bf16()
        with torch.autocast("cpu", torch.bfloat16, mixed):
            total = loss(*masked_batch(model, shards_of(model)))
        total.backward()
        return torch.cat([each.flatten() for each in gradients(network).values()])

    exact, autocast, states = gradient(False, False), gradient(True, False), gradient(True, True)
    assert not torch.equal(states, autocast)
    assert (states - exact).norm() < 2 * (autocast - exact).norm()


def test_dropout_masks_have_the_rate_and_follow_the_seed():
    like = torch.empty(1001, 999)
    torch.manual_seed(1)
    first, second = keep_mask(like, 0.1), keep_mask(like, 0.1)
    assert first.mean().item() == pytest.approx(0.9, abs=0.001)
    assert (first * second).mean().item() == pytest.approx(0.81, abs=0.002)
    torch.manual_seed(1)
    assert torch.equal(keep_mask(like, 0.1), first)


def test_masking_is_fifteen_percent_in_eighty_ten_ten_and_spares_special_tokens(model_of):
    encoder = TextEncoder(str(model_of()))
    rows = np.random.default_rng(0).integers(10, len(encoder.tokenizer), (400, 512))
    rows[:, 0], rows[:, 201], rows[:, 402:] = encoder.cls_id, encoder.sep_id, encoder.pad_id
    masked = Masker(encoder, 0.15).mask(rows, np.arange(400), 1, 1)
    chosen = masked.positions[masked.labels != IGNORED]
    assert len(set(chosen)) == 400 * 60
    assert masked.labels[masked.labels != IGNORED].tolist() == rows.ravel()[chosen].tolist()
    assert set(np.flatnonzero(masked.inputs != rows)) <= set(chosen)
    assert not set(rows.ravel()[chosen]) & encoder.special_ids
    shown = masked.inputs.ravel()[chosen]
    assert set(shown) & encoder.special_ids == {encoder.mask_id}
    assert np.mean(shown == encoder.mask_id) == pytest.approx(0.8, abs=0.01)
    assert np.mean(shown == rows.ravel()[chosen]) == pytest.approx(0.1, abs=0.01)


def test_a_rows_masks_change_with_the_epoch_and_not_with_the_batch(model_of):
    masker = Masker(TextEncoder(str(model_of())), 0.15)
    rows, numbers = np.full((3, 128), 20), np.array([4, 5, 6])
    together = masker.mask(rows, numbers, 42, 1).inputs
    assert together[1].tolist() == masker.mask(rows[:1], numbers[1:2], 42, 1).inputs[0].tolist()
    assert together[1].tolist() != together[2].tolist()
    assert together.tolist() != masker.mask(rows, numbers, 42, 2).inputs.tolist()
