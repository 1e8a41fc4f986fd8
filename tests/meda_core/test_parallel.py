import multiprocessing

import pytest

from meda_core.errors import UserError
from meda_core.parallel import guarded_map, ordered_map
from tests.meda_core.stages import fragile


@pytest.mark.parametrize("count", [0, 3, 40])
def test_results_come_in_order(count):
    work = [[number, 1] for number in range(count)]
    assert list(ordered_map(sum, iter(work), workers=2)) == list(range(1, count + 1))


def test_a_workers_error_reaches_the_driver():
    with pytest.raises(ValueError, match="invalid literal"):
        list(ordered_map(int, ["1"] * 20 + ["x"], workers=2))


def test_a_dead_worker_stops_the_map_with_a_message():
    with pytest.raises(UserError, match="worker process died"):
        list(ordered_map(fragile, ["a"] * 20 + ["crash"], workers=2))


def test_a_crash_or_a_hang_costs_only_its_own_item():
    work = [["a", "crash", "b"], ["c"], ["d", "hang"], ["e"]]
    found = guarded_map(fragile, work, lambda batch: 0.5 if "hang" in batch else 60, workers=2)
    assert [(item, getattr(result, "timed_out", result)) for item, result in found] == [
        *[("a", "A"), ("crash", False), ("b", "B"), ("c", "C")],
        *[("d", "D"), ("hang", True), ("e", "E")],
    ]


def test_leaving_early_ends_busy_workers():
    found = guarded_map(fragile, [["a"], ["hang"], ["hang"], ["hang"]], lambda _: 600, workers=2)
    assert next(found) == ("a", "A")
    found.close()
    assert not multiprocessing.active_children()
