import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from training.pretrain.job import default_batch_size
from training.runtime import gpu_precision
from training.settings import PRETRAIN_PRESETS, PretrainSettings, TrainSettings
from training.task import Plan


def test_the_preset_is_table_5_of_the_paper():
    settings = PretrainSettings(**PRETRAIN_PRESETS["meda-bert"])
    assert (
        settings.recipe().items()
        >= {
            "model": "Maltehb/danish-bert-botxo",
            "mask_rate": 0.15,
            "learning_rate": 1e-4,
            "betas": (0.9, 0.98),
            "epsilon": 1e-6,
            "weight_decay": 0.01,
            "max_gradient_norm": 1.0,
            "keep_epochs": (16, 32, 48),
        }.items()
    )
    plan = Plan.of(settings, 403_200, batch_size=1, epochs=1)
    assert (plan.batch_size, plan.steps, plan.warmup_steps) == (4032, 4800, 100)
    factors = [plan.rate_factor(step) for step in (0, 49, 99, 100, 2450, 4799)]
    assert factors == pytest.approx([0.01, 0.5, 1, 1, 0.5, 1 / 4700])


def test_the_default_batch_grows_with_the_corpus():
    sizes = [default_batch_size(rows) for rows in (30, 7_000, 70_000, 400_000, 10**8)]
    assert sizes == [8, 32, 256, 1024, 1024]


@given(st.integers(1, 300), st.integers(1, 40))
def test_an_epoch_has_every_example_once(examples, batch_size):
    plan = Plan.of(TrainSettings(), examples, batch_size=batch_size, epochs=1)
    batches = plan.batches(3, examples)
    assert len(batches) == plan.steps_per_epoch
    assert sorted(np.concatenate(batches)) == list(range(examples))


def test_bf16_is_chosen_only_for_cards_that_have_it():
    cards = {"P100": (6, 0), "V100": (7, 0), "T4": (7, 5), "A100": (8, 0), "H100": (9, 0)}
    assert list(map(gpu_precision, cards.values())) == ["fp32", "fp16", "fp16", "bf16", "bf16"]
