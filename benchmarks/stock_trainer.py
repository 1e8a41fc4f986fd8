"""The peer in `benchmarks.pretraining`: `transformers.Trainer`, set up as well as it can be.

It gets rows that are already tokenised and packed, no attention mask, the fused optimiser and, on
a GPU, loader processes and TF32. It writes what `meda pretrain` writes to `metrics.jsonl`.
"""

import argparse
import json
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import (
    AutoConfig,
    AutoModelForMaskedLM,
    AutoTokenizer,
    DataCollatorForLanguageModeling,
    Trainer,
    TrainerCallback,
    TrainingArguments,
)

from training.runtime import fastest_precision
from training.settings import Precision, PretrainSettings
from training.task import Plan

GPU_STEPS_PER_LOG = 10


class Recorder(TrainerCallback):
    def __init__(self, path: Path, tokens_per_step: int) -> None:
        self._path, self._tokens_per_step = path, tokens_per_step
        self._lines: list[str] = []
        self._time = 0.0

    def on_train_begin(self, *_: Any, **__: Any) -> None:
        self._time = time.monotonic()

    def on_log(self, args: Any, state: Any, control: Any, **kwargs: Any) -> None:
        """`Trainer` has just waited for the GPU, to read the loss."""
        if (loss := kwargs["logs"].get("loss")) is None:
            return
        now, steps = time.monotonic(), range(len(self._lines) + 1, state.global_step + 1)
        speed = len(steps) * self._tokens_per_step / (now - self._time)
        for step in steps:
            self._lines.append(json.dumps({"step": step, "loss": loss, "tokens_per_second": speed}))
        self._path.write_text("\n".join(self._lines))
        self._time = now


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("shards", type=Path)
    parser.add_argument("--model", required=True)
    parser.add_argument("--out", type=Path, required=True)
    for name in ("--max-steps", "--batch-size", "--micro-batch-size"):
        parser.add_argument(name, type=int, required=True)
    parser.add_argument("--compile", action="store_true")
    parser.add_argument("--attention", choices=["sdpa", "eager"], default="sdpa")
    options = parser.parse_args()

    on_gpu, recipe = torch.cuda.is_available(), PretrainSettings(max_steps=options.max_steps)
    precision = fastest_precision(torch.device("cuda" if on_gpu else "cpu"))
    rows = np.load(options.shards / "train-00000.npy").astype(np.int64)
    tokenizer = AutoTokenizer.from_pretrained(options.shards / "tokenizer")
    special = np.isin(rows, tokenizer.all_special_ids)
    collator = DataCollatorForLanguageModeling(tokenizer, mlm_probability=recipe.mask_rate)

    def collate(indices: list[int]) -> dict[str, torch.Tensor]:
        batch = torch.from_numpy(rows[indices]), torch.from_numpy(special[indices])
        return dict(zip(("input_ids", "labels"), collator.torch_mask_tokens(*batch), strict=True))

    torch.manual_seed(recipe.seed)
    config = AutoConfig.from_pretrained(options.model)
    model = AutoModelForMaskedLM.from_config(config, attn_implementation=options.attention)
    arguments = TrainingArguments(
        output_dir=str(options.out),
        max_steps=options.max_steps,
        per_device_train_batch_size=options.micro_batch_size,
        gradient_accumulation_steps=options.batch_size // options.micro_batch_size,
        learning_rate=recipe.learning_rate,
        adam_beta1=recipe.betas[0],
        adam_beta2=recipe.betas[1],
        adam_epsilon=recipe.epsilon,
        weight_decay=recipe.weight_decay,
        optim="adamw_torch_fused",
        use_cpu=not on_gpu,
        bf16=precision is Precision.BF16,
        fp16=precision is Precision.FP16,
        tf32=(on_gpu and precision is Precision.BF16) or None,
        torch_compile=options.compile,
        dataloader_num_workers=4 if on_gpu else 0,
        dataloader_persistent_workers=on_gpu,
        dataloader_pin_memory=on_gpu,
        dataloader_drop_last=True,
        remove_unused_columns=False,
        logging_steps=GPU_STEPS_PER_LOG if on_gpu else 1,
        logging_nan_inf_filter=False,
        save_strategy="no",
        report_to="none",
        disable_tqdm=True,
    )
    recorder = Recorder(options.out / "metrics.jsonl", options.batch_size * rows.shape[1])
    trainer = Trainer(model, arguments, collate, list(range(len(rows))), callbacks=[recorder])
    # BERT's head takes the label count and ignores it, which would inflate an accumulated loss.
    trainer.model_accepts_loss_kwargs = False
    # Trainer's own schedule lags by a step, since its first rate is 0.
    plan = Plan.of(recipe, len(rows), batch_size=options.batch_size, epochs=1)
    trainer.create_optimizer()
    trainer.lr_scheduler = torch.optim.lr_scheduler.LambdaLR(trainer.optimizer, plan.rate_factor)
    trainer.train()


if __name__ == "__main__":
    main()
