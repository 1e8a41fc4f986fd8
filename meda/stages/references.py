"""What a path or a name in a settings file stands for: a file, a hub model or an earlier stage."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from meda.stages.pretraining import Pretrain
from meda.stages.product import Input, Product
from meda.stages.tables import Table
from meda_core.errors import UserError, require
from meda_core.settings import suggestion
from training.embed.paths import STEM, is_vectors


@dataclass(slots=True)
class References:
    folder: Path
    """That of the settings file."""
    out: Path
    kinds: dict[str, str]
    """Of all the file's stages, by name."""
    earlier: dict[str, Product] = field(default_factory=dict)

    def file(self, typed: str) -> Input:
        return Input(typed, str(self.folder / Path(typed).expanduser()))

    def data(self, table: Table, typed: str) -> Input:
        """An export by its name, or any path."""
        if found := self._stage(table, typed, ["export"]):
            return found
        file = self.file(typed)
        hint = suggestion(typed, self._names(["export"])) or "Name an export, or a path."
        require(file.path.exists(), f"{table.where}: '{typed}' is no stage or path. {hint}")
        return file

    def model(self, table: Table, typed: str, kinds: Sequence[str] = ()) -> Input:
        """The output of a stage of one of `kinds`, a path, or else a name on the hub."""
        if found := self._stage(table, typed, kinds):
            return found
        file = self.file(typed)
        is_path = file.path.exists() or is_vectors(typed) or typed.startswith((".", "~"))
        hint = suggestion(self._parts(typed)[0], self._names(kinds))
        return Input(typed, file.location if is_path else typed, hint=hint)

    def _names(self, kinds: Sequence[str]) -> list[str]:
        return [name for name, kind in self.kinds.items() if kind in kinds]

    def _parts(self, typed: str) -> tuple[str, ...]:
        """A stage's name and what follows it. Its path under `out` serves as well."""
        by_path = Path(os.path.relpath(self.file(typed).path, self.out)).parts
        parts = by_path if by_path and by_path[0] in self.kinds else tuple(typed.split("/"))
        # Any other name with a slash is a hub model, whose owner may be called as a stage is.
        return parts if not parts[1:] or parts[1].startswith(("epoch", f"{STEM}.")) else (typed,)

    def _stage(self, table: Table, typed: str, kinds: Sequence[str]) -> Input | None:
        name, *inside = self._parts(typed.rstrip("/"))
        if self.kinds.get(name) not in kinds:
            require(
                name not in self.kinds or inside or self.file(typed).path.exists(),
                f"{table.where}: the {self.kinds.get(name)} stage '{name}' cannot be used here.",
            )
            return None
        if name not in self.earlier:
            raise UserError(f"{table.where}: '{name}' does not run before this stage.")
        stage, own = self.earlier[name], self.file(typed).path
        path = stage.path.joinpath(*inside)
        require(
            not own.exists() or own.resolve() == path.resolve(),
            f"{table.where}: '{typed}' is both a stage and a path. "
            f"Write ./{typed} for the path, or give the stage another name.",
        )
        if isinstance(stage, Pretrain) and inside:
            _require_kept(stage, "/".join(inside), table.where)
        return Input(typed, str(path), stage)


def _require_kept(stage: Pretrain, part: str, where: str) -> None:
    last = None if stage.settings.max_steps else stage.settings.epochs
    kept = [f"epoch-{n}" for n in stage.settings.keep_epochs if n <= (last or n)]
    remedy = f"Choose from: {', '.join(kept)}." if kept else "Name the epochs in its keep_epochs."
    require(part in kept, f"{where}: {stage.name} keeps no '{part}'. {remedy}")
