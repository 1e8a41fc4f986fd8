"""What the training stages share: no earlier work is lost, and none that took long is redone."""

import json
import os
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path

from meda.extras import require_train_extra
from meda.stages.product import Input, Product, is_leader
from meda.stages.stage import Context
from meda_core.errors import UserError, require
from training.embed.paths import is_vectors
from training.settings import is_bare_config

GUARDED_SECONDS = 3600
"""Training that has taken longer is started over only on request."""
RESULTS = "results.json"


def is_team() -> bool:
    return int(os.environ.get("WORLD_SIZE", 1)) > 1


@dataclass(kw_only=True, eq=False)
class Training(Product):
    marker = "run.json"
    frozen: bool
    """Keep it as it is, once it is finished."""

    def train(self) -> str:
        """Starts, resumes or just looks up the job, and returns its summary."""
        raise NotImplementedError

    def parts(self) -> list[str]:
        """The files that a finished output has, besides its results."""
        return ["model.safetensors", "config.json", "tokenizer.json"]

    def other_work(self) -> type[UserError]:
        """What the job raises for a folder with work from other settings or data."""
        from training.run_folder import OtherRunError

        return OtherRunError

    def output(self) -> str:
        return self.checksums.of(self.path, [self.path / RESULTS]) if self._has_parts() else ""

    def is_unfinished(self) -> bool:
        return (self.path / self.marker).exists() and not (self.path / RESULTS).exists()

    def is_guarded(self, context: Context) -> bool:
        return not context.retrain and seconds_spent(self.path) > GUARDED_SECONDS

    def hold(self, context: Context) -> str:
        return "it is frozen" if self.frozen and self.output() else ""

    def check_model(self, context: Context, model: Input) -> None:
        require_train_extra()
        if model.stage in context.due:
            return
        if is_vectors(model.location):
            require(model.path.exists(), f"There is no {model.path}. Check the spelling.")
        elif not is_bare_config(model.location):
            model.encoder()

    def make(self, context: Context) -> str:
        """Only the job knows whether a change matters, so it is asked before anything is moved."""
        if (self.path / RESULTS).exists() and not self._has_parts():
            self._make_room(context, f"{self.path} has lost some of its files.")
        try:
            return self.train()
        except self.other_work() as error:
            self._make_room(context, str(error).partition(" Name a new folder")[0])
        # The processes of torchrun cannot join each other a second time.
        require(not (is_team() and is_leader()), "The earlier run was set aside. Start again.")
        return "" if is_team() else self.train()

    def _has_parts(self) -> bool:
        return all((self.path / name).exists() for name in self.parts())

    def _make_room(self, context: Context, cause: str) -> None:
        if self.is_guarded(context):
            time = timedelta(seconds=round(seconds_spent(self.path)))
            freeze = f" To go on with it as it is, set frozen = true under [{self.kind}]."
            raise UserError(
                f"{cause} It took {time}, so it is not redone unasked. "
                f"Add --retrain to set it aside and train again.{freeze * bool(self.output())}"
            )
        if is_leader():
            self.set_aside()


def seconds_spent(folder: Path) -> float:
    """The training time of all runs in the folder. An unfinished one is timed by its files."""
    seconds = 0.0
    for results in folder.rglob(RESULTS):
        with suppress(ValueError):
            seconds += json.loads(results.read_bytes()).get("seconds", 0)
    for checkpoint in folder.rglob("checkpoint.pt"):
        with suppress(FileNotFoundError):
            seconds += checkpoint.stat().st_mtime - checkpoint.with_name("run.json").stat().st_mtime
    return seconds
