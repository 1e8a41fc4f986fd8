"""Where vectors lie in a folder. Free of NumPy, so that a model's name is told apart cheaply."""

from pathlib import Path

STEM = "vectors"
SUFFIXES = (".bin", ".vec", ".vec.gz")
NOTES = f"{STEM}.json"
"""What the formats have no place for: restricted sources, and whether the text was lower-cased."""


def file_in(folder: Path) -> Path | None:
    return next((path for end in SUFFIXES if (path := folder / (STEM + end)).is_file()), None)


def is_vectors(name: str) -> bool:
    """Whether `name` stands for word vectors, and not for a transformer."""
    if Path(name).is_dir():
        return file_in(Path(name)) is not None
    return name.lower().removesuffix(".gz").endswith(SUFFIXES)
