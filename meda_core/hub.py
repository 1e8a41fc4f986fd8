"""Using the Hugging Face hub only for what its cache lacks, and only if it answers.

Left alone, transformers asks the hub before each load, with no time limit. Behind a firewall
that drops packets, that takes minutes even for a model that is in the cache.
"""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from huggingface_hub import constants, get_session, try_to_load_from_cache

from meda_core.errors import UserError

ANSWER_SECONDS = 5
_ENOUGH = {
    "tokenizer": (
        ("tokenizer.json",),
        ("vocab.txt",),
        ("vocab.json", "merges.txt"),
        ("sentencepiece.bpe.model",),
    ),
    "model": (("config.json", "model.safetensors"), ("config.json", "pytorch_model.bin")),
}
"""The sets of files from which each part loads. An export caches a tokenizer without weights."""


@contextmanager
def hub_if_needed(part: str, name: str) -> Iterator[None]:
    """Around the loading of a "tokenizer" or a "model"."""
    # For weights in the older format, transformers would ask the hub's bot to convert them and
    # fetch the result too, in a thread that the command must wait for.
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    is_here = Path(name).exists() or any(_is_cached(name, files) for files in _ENOUGH[part])
    is_cut_off = not is_here and not _hub_answers()
    earlier, constants.HF_HUB_OFFLINE = constants.HF_HUB_OFFLINE, is_here or is_cut_off
    try:
        yield  # Even when cut off, since the cache may hold what is needed under other names.
    except Exception as error:
        if not is_cut_off:
            raise
        raise UserError(
            f"'{name}' is not a folder, its {part} is not in the cache {constants.HF_HUB_CACHE}, "
            "and the Hugging Face hub cannot be reached. Check the name, or run "
            f"`hf download {name} --local-dir FOLDER` where there is a network and name a copy "
            "of that folder."
        ) from error
    finally:
        constants.HF_HUB_OFFLINE = earlier


def _is_cached(name: str, files: tuple[str, ...]) -> bool:
    return all(isinstance(try_to_load_from_cache(name, file), str) for file in files)


def _hub_answers() -> bool:
    """Asks in a thread, because a time-out covers neither the name lookup nor all addresses."""
    answered = threading.Event()

    def ask() -> None:
        with suppress(Exception):  # A refusal, a proxy's error and HF_HUB_OFFLINE all mean no.
            reply = get_session().head(
                constants.ENDPOINT, timeout=ANSWER_SECONDS, follow_redirects=False
            )
            if not reply.is_server_error:
                answered.set()

    asking = threading.Thread(target=ask, daemon=True)
    asking.start()
    asking.join(ANSWER_SECONDS)
    return answered.is_set()
