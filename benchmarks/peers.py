"""scikit-learn classifiers on the same posts: TF-IDF of the text, the title and the tags."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from cleanlab.filter import find_label_issues
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.naive_bayes import ComplementNB
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVC

from pelican_nbcategory.content.posts import Site
from pelican_nbcategory.model.sparse import FloatArray, Indices
from pelican_nbcategory.text.fields import SIMILARITY_WEIGHTS

from .trials import FOLD_COUNT, Answer, Protocol, Trial, assign_folds, get_labels

MIN_CONFIDENT_PROBABILITY = 0.9


class Peer(NamedTuple):
    create_model: Callable[[], Any]
    has_probabilities: bool = False  # if so, it also gives confidence and, with cleanlab, flags

    def answer_trial(self, trial: Trial) -> list[Answer]:
        """Return no answers for a protocol that the peer cannot do."""
        if trial.protocol in (Protocol.PLANTED, Protocol.UNTOUCHED):
            return self._audit_labels(trial.site) if self.has_probabilities else []
        if trial.protocol is Protocol.WITHHELD and not self.has_probabilities:
            return []
        training = range(trial.test_indices.start)
        classes, scores = self._score_posts(trial.site, training, trial.test_indices)
        answers = []
        for row in scores:
            answer = Answer([classes[index] for index in np.argsort(-row, kind="stable")[:3]])
            if self.has_probabilities:
                is_confident = bool(row.max() >= MIN_CONFIDENT_PROBABILITY)
                answer = answer._replace(probability=row.max(), is_confident=is_confident)
            answers.append(answer)
        return answers

    def _audit_labels(self, site: Site) -> list[Answer]:
        names, labels = np.unique(get_labels(site), return_inverse=True)
        folds, probabilities = assign_folds(get_labels(site)), np.zeros((len(labels), len(names)))
        for fold in range(FOLD_COUNT):
            training, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
            classes, scores = self._score_posts(site, training, test)
            probabilities[np.ix_(test, np.searchsorted(names, classes))] = scores
        is_stated = labels[:, None] == np.arange(len(names))
        margins = np.where(is_stated, 0, probabilities).max(axis=1) - probabilities[is_stated]
        flags = find_label_issues(labels, probabilities, n_jobs=1)
        return [
            Answer([], suspicion=margin, is_flagged=is_flagged)
            for margin, is_flagged in zip(margins.tolist(), flags.tolist(), strict=True)
        ]

    def _score_posts(
        self, site: Site, training: Indices, test: Indices
    ) -> tuple[list[str], FloatArray]:
        """Return the class names and the (test posts, classes) scores."""
        features = _compute_tfidf(site, training)
        labels = [site.posts[index].categories[0].name for index in training]
        model = self.create_model().fit(features[training], labels)
        if hasattr(model, "predict_proba"):
            return model.classes_.tolist(), model.predict_proba(features[test])
        margins = model.decision_function(features[test])
        return model.classes_.tolist(), np.c_[-margins, margins] if margins.ndim == 1 else margins


PEERS = {
    "complement NB": Peer(partial(ComplementNB, alpha=0.1)),
    "ridge": Peer(partial(RidgeClassifier, class_weight="balanced")),
    "linear SVM": Peer(partial(LinearSVC, class_weight="balanced")),
    "logistic + cleanlab": Peer(
        partial(LogisticRegression, alpha=0.1, class_weight="balanced"), has_probabilities=True
    ),
}


def _compute_tfidf(site: Site, training: Indices) -> Any:
    """Return the unit vectors of all the posts, over the terms of the posts `training`."""
    blocks = []
    for field, weight in SIMILARITY_WEIGHTS.items():
        matrix, shape = site.corpus.fields[field], (len(site.posts), len(site.corpus.vocabulary))
        arrays = (matrix.data.astype(float), matrix.indices, matrix.indptr.astype(np.int32))
        counts = sparse.csr_array(arrays, shape)
        counts = counts[:, np.unique(matrix.take_rows(training).indices)]
        if counts.shape[1]:
            tfidf = TfidfTransformer(sublinear_tf=True).fit(counts[training])
            blocks.append(weight * tfidf.transform(counts))
    return normalize(sparse.hstack(blocks, "csr"))
