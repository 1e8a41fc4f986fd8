import pytest

from training.pretrain.job import pretrain
from training.settings import Device, Precision, PretrainSettings


@pytest.fixture
def run_pretraining(model_of, shards_of, tmp_path):
    """Pretrains a tiny model in this process, in fp32 on the CPU, into `tmp_path / out`."""

    def run(out="out", *, model=None, shards=None, overwrite=False, **settings):
        model = model or model_of()
        chosen = {
            "device": Device.CPU,
            "precision": Precision.FP32,
            "learning_rate": 1e-3,
        } | settings
        return pretrain(
            shards or shards_of(model),
            tmp_path / out,
            PretrainSettings(model=str(model), **chosen),
            overwrite=overwrite,
        )

    return run
