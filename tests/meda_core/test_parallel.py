import pytest

from meda_core.parallel import ordered_map


@pytest.mark.parametrize("count", [0, 3, 40])
def test_results_come_in_order(count):
    work = [[number, 1] for number in range(count)]
    assert list(ordered_map(sum, iter(work), workers=2)) == list(range(1, count + 1))


def test_a_workers_error_reaches_the_driver():
    with pytest.raises(ValueError, match="invalid literal"):
        list(ordered_map(int, ["1"] * 20 + ["x"], workers=2))
