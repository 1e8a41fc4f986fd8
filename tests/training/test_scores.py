import json
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from training.classify.scores import score
from training.compare.bootstrap import class_differences


def predictions(draw, labels, runs, right):
    guesses = draw.integers(0, labels.max() + 1, (runs, len(labels)))
    return np.where(draw.random(guesses.shape) < right, labels, guesses)


@given(st.integers(0, 10**6), st.integers(2, 4), st.integers(1, 30))
@pytest.mark.filterwarnings("ignore:A single label")
def test_scores_are_those_of_scikit_learn(seed, size, count):
    draw = np.random.default_rng(seed)
    # Rounding makes ties, which the area under the curve must not break by row order.
    labels, given = draw.integers(0, size, count), draw.dirichlet([1] * size, count).round(1)
    predicted, scores = given.argmax(1), score(labels, given, "abcd"[:size])
    areas = [metrics.average_precision_score(labels == c, given[:, c]) for c in set(labels)]
    assert [scores["accuracy"], scores["macro_f1"], scores["auprc"]] == pytest.approx(
        [
            metrics.accuracy_score(labels, predicted),
            metrics.f1_score(labels, predicted, average="macro"),
            np.mean(areas),
        ]
    )
    confusion = metrics.confusion_matrix(labels, predicted, labels=range(size))
    assert scores["confusion"] == confusion.tolist()
    (ppv, npv), (sensitivity, specificity), (f1, _), (examples, _) = (
        metrics.precision_recall_fscore_support(
            labels == 0, predicted == 0, labels=[True, False], zero_division=np.nan
        )
    )
    names = ["examples", "sensitivity", "specificity", "ppv", "npv", "f1"]
    ours = np.array([scores["by_class"]["a"][name] for name in names], dtype=float)
    assert ours == pytest.approx([examples, sensitivity, specificity, ppv, npv, f1], nan_ok=True)
    assert json.loads(json.dumps(scores, allow_nan=False)) == scores


def test_no_examples_give_no_scores():
    scores = score([], np.empty((0, 2)), "ab")
    assert (scores["accuracy"], scores["macro_f1"], scores["auprc"]) == (None, None, None)


@pytest.mark.parametrize("grouped", [False, True])
def test_the_bootstrap_agrees_with_a_plain_one(grouped):
    draw = np.random.default_rng(0)
    labels = draw.choice(3, 200, p=[0.7, 0.2, 0.1])
    a, b = predictions(draw, labels, 3, 0.8), predictions(draw, labels, 2, 0.6)
    groups = draw.integers(0, 40, 200) * 7 if grouped else np.arange(200)
    members = [np.flatnonzero(groups == group) for group in set(groups)]

    def difference(rows):
        scores = [score(labels[rows], np.eye(3)[run[rows]], "abc") for run in (*a, *b)]
        pairs = np.array([(each["accuracy"], each["macro_f1"]) for each in scores])
        return pairs[:3].mean(0) - pairs[3:].mean(0)

    picks = draw.integers(0, len(members), (800, len(members)))
    plain = [difference(np.concatenate([members[n] for n in pick])) for pick in picks]
    result = class_differences(labels, a, b, groups if grouped else None)
    ours = np.array([list(each.values()) for each in result.values()]).T
    assert ours[0] == pytest.approx(difference(np.arange(200)))
    assert ours[1:] == pytest.approx(np.quantile(plain, [0.025, 0.975], axis=0), abs=0.012)
    assert result == class_differences(labels, a, b, groups if grouped else None)


def test_copies_within_a_group_add_no_certainty():
    draw = np.random.default_rng(0)
    labels = draw.integers(0, 2, 30)
    arrays = [labels, *(predictions(draw, labels, 2, 0.5) for _ in "ab"), np.arange(30)]
    copied = class_differences(*(np.repeat(array, 10, axis=-1) for array in arrays))
    assert copied["accuracy"] == pytest.approx(class_differences(*arrays)["accuracy"])


def test_equal_models_do_not_differ_and_one_group_gives_no_interval():
    labels = np.array([0, 1, 1])
    assert set(class_differences(labels, [labels], [labels])["macro_f1"].values()) == {0}
    alone = class_differences(labels, [labels], [1 - labels], [4, 4, 4])
    assert alone["accuracy"] == {"difference": 1, "low": None, "high": None}


def test_the_bootstraps_memory_is_bounded():
    draw = np.random.default_rng(0)
    labels = draw.integers(0, 50, 20_000)
    a, b = (predictions(draw, labels, 1, 0.9) for _ in "ab")
    tracemalloc.start()
    class_differences(labels, a, b, np.arange(20_000) // 20, resamples=1000)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 64 * 2**20
