"""Cutting a stream into batches."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

T = TypeVar("T")


def batches(
    items: Iterable[T], limit: int, weigh: Callable[[T], int] = lambda _: 1
) -> Iterator[list[T]]:
    """Consecutive lists, each closed as soon as its weight reaches `limit`."""
    batch: list[T] = []
    weight = 0
    for item in items:
        batch.append(item)
        weight += weigh(item)
        if weight >= limit:
            yield batch
            batch, weight = [], 0
    if batch:
        yield batch
