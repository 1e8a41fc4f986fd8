"""The row that any neural classifier has to beat: character n-grams and a linear SVM."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from training.classify.data import LabelledData
from training.classify.job import scored_subsets
from training.classify.scores import score
from training.compare.outcomes import Answers, Outcome

COSTS = (1.0, 0.3, 3.0)
"""The SVM's C. The first that is best on validation is used."""


def tfidf_outcome(data: LabelledData) -> Outcome:
    vectoriser = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 5), sublinear_tf=True)
    train = vectoriser.fit_transform(data.train.texts)
    validation = vectoriser.transform(data.validation.texts)
    machines = [LinearSVC(C=cost, random_state=0).fit(train, data.train.labels) for cost in COSTS]
    accuracies = [machine.score(validation, data.validation.labels) for machine in machines]
    best = machines[int(np.argmax(accuracies))]
    margins: NDArray[Any] = best.decision_function(vectoriser.transform(data.test.texts))
    if margins.ndim == 1:
        margins = np.stack([-margins, margins], axis=1)
    labels = np.array(data.test.labels)
    subsets = scored_subsets(data).items()
    scores = {name: score(labels[rows], margins[rows], data.classes) for name, rows in subsets}
    return Outcome(
        settings={"C": best.C},
        validation=max(accuracies),
        answers=Answers(scores, margins.argmax(axis=1).tolist()),
    )
