"""Masked language modelling as a task for the training loop."""

from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext

import numpy as np
import torch

from training.models import Model
from training.pretrain.masking import Masker
from training.pretrain.objective import MaskedLoss
from training.pretrain.shards import Rows
from training.runtime import Indices, Runtime
from training.settings import Precision, PretrainSettings

_VALIDATION_KEY = 0
"""Validation has the same masks in every run, whatever its seed, so losses can be compared."""


class PretrainTask:
    best_by: str | None = None
    packed = False

    def __init__(
        self,
        model: Model,
        train: Rows,
        validation: Mapping[str, tuple[Rows, Indices]],
        settings: PretrainSettings,
        runtime: Runtime,
    ) -> None:
        """`validation` gives, for each score's name, the rows and which of them to use."""
        self.model = model
        self._train, self._validation = train, validation
        self._seed, self._runtime = settings.seed, runtime
        self._masker = Masker(model.encoder, settings.mask_rate)
        self._loss = MaskedLoss(model.network)
        self._is_token = np.arange(len(model.encoder.tokenizer)) != model.encoder.pad_id
        self.token_counts = train.count(self._is_token)
        self.label_counts = self._masker.label_counts(train.count(self._masker.is_ordinary))
        self._compiled_batch: Indices | None = None

    def compile(self, batch_size: int) -> None:
        if self._runtime.precision is Precision.BF16:
            self._loss.pass_states_in_bf16()
        self._loss.compile()
        self._compiled_batch = np.arange(batch_size)

    def summed_loss(self, examples: Indices, epoch: int) -> torch.Tensor:
        return self._pass(self._train.take(examples), examples, self._seed, epoch + 1)

    def validate(self) -> dict[str, float]:
        scores = {}
        for name, (rows, chosen) in self._validation.items():
            total = torch.zeros((), dtype=torch.float64, device=self._runtime.device)
            for part in self._runtime.passes(chosen, rows.count(self._is_token)):
                total += self._pass(rows.take(part), part, _VALIDATION_KEY, 0)
            labels = self._masker.label_counts(rows.count(self._masker.is_ordinary)[chosen]).sum()
            scores[name] = self._runtime.team.sum(total).item() / max(int(labels), 1)
        return scores

    def _pass(self, rows: Indices, numbers: Indices, seed: int, round_: int) -> torch.Tensor:
        masked, tensor = self._masker.mask(rows, numbers, seed, round_), self._runtime.tensor
        is_token = self._is_token[rows]
        attention_mask = None if is_token.all() else tensor(is_token)
        with self._stance(len(rows), padded=attention_mask is not None):
            return self._loss(
                tensor(masked.inputs),
                attention_mask,
                tensor(masked.positions),
                tensor(masked.labels),
            )

    def _stance(self, rows: int, *, padded: bool) -> AbstractContextManager[object]:
        """A rare shape costs less to run as it is than to compile."""
        if self._compiled_batch is None:
            return nullcontext()
        usual_rows = len(self._runtime.passes(self._compiled_batch, self.token_counts)[0])
        usual = rows == usual_rows and not padded and self.model.network.training
        return nullcontext() if usual else torch.compiler.set_stance("force_eager")
