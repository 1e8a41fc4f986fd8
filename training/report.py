"""What a finished run says of itself: `results.json`, the model card and the loss plot."""

from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any

import tokenizers
import torch
import transformers

from meda_core import __version__, cards
from meda_core.files import write_text
from training.history import Record, plot_losses, validations
from training.loop import State
from training.models import Trainable
from training.run_folder import RunFolder
from training.runtime import Runtime
from training.settings import TrainSettings
from training.task import Plan


def run_facts(
    settings: TrainSettings, plan: Plan, runtime: Runtime, state: State
) -> dict[str, Any]:
    """The part of `results.json` that every job has."""
    libraries = {each.__name__: str(each.__version__) for each in (torch, transformers, tokenizers)}
    chosen = {"batch_size": plan.batch_size, "steps": plan.steps, "warmup_steps": plan.warmup_steps}
    return {
        "validations": validations(state.history),
        "settings": settings.recipe() | chosen,
        "hardware": runtime.describe(),
        "seconds": round(state.seconds, 1),
        "versions": {"meda": __version__, **libraries},
    }


def loss_table(points: Sequence[Record]) -> str:
    """Table 6 of the MeDa-BERT paper, with a column for any further score."""
    names = [name for name in points[-1] if name not in ("step", "epoch")]
    return cards.table(
        ["Epoch", "Step", *(name.replace("_", " ").capitalize() for name in names)],
        [
            [f"{point['epoch']:g}", point["step"]]
            + [f"{point[name]:.3f}" if name in point else "" for name in names]
            for point in points
        ],
    )


def publish(
    folder: RunFolder,
    model: Trainable,
    state: State,
    results: dict[str, Any],
    *,
    pipeline: str,
    sections: Sequence[str],
    facts: Mapping[str, object],
) -> None:
    """Write the final files. `sections` open the card, and `facts` join its table of the run."""
    rows = {
        **facts,
        **{name: value for name, value in results["settings"].items() if value not in (None, ())},
        "hardware": results["hardware"],
        "compute time": timedelta(seconds=round(results["seconds"])),
        **results["versions"],
    }
    front_matter, input_note = model.card_notes()
    card = cards.join(
        f"---\n{front_matter}pipeline_tag: {pipeline}\ntags: [medical, meda]\n---",
        *sections,
        cards.restriction(model.restricted_sources),
        input_note,
        "A model can give away its training text, and this one is not validated for clinical use.",
        "## Training",
        loss_table(results["validations"]),
        "![Loss by step](loss.png)",
        cards.table(("Setting", "Value"), rows.items()),
    )
    plot_losses(folder.path / "loss.png", state.history)
    write_text(folder.path / "README.md", card)
    folder.finish(model, results)
