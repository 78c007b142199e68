"""The classifier for any labelled texts. It does not import Pelican."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from .analysis.results import Explanation, Suggestion
from .model.classifier import CalibratedClassifier
from .model.confidence import assess_suggestions
from .model.scorers import SampleBatch
from .model.sparse import Corpus, CsrMatrix
from .model.suspicion import estimate_mislabel_probabilities
from .text.fields import FIELD_NAMES, FIELD_REGISTRY, Document, count_fields
from .text.tokenizer import normalize_text, tokenize_text
lazy from .analysis.evidence import build_explanation
lazy from .model.explanation import compute_contributions

# Replaces every out-of-vocabulary term. It sorts after all real terms.
_UNKNOWN_TERM = "\U0010ffff"


@dataclass(frozen=True)
class Prediction:
    label: str
    suggestions: tuple[Suggestion, ...]  # the best three, best first
    confident: bool


class Classifier:
    """Naive Bayes with calibrated probabilities. It is fitted lazily, at the next query."""

    def __init__(self) -> None:
        self._corpus = _count_terms([])
        self._pending_documents: list[Document] = []
        self._example_labels: list[str] = []
        self._class_names: list[str] = []
        self._model: CalibratedClassifier | None = None

    def fit(self, texts: Iterable[str | Document], labels: Iterable[str]) -> Classifier:
        """Replace the training set with `texts` and their `labels`."""
        documents, labels = list(map(_to_document, texts)), list(labels)
        if len(documents) != len(labels):
            raise ValueError(f"got {len(documents)} texts and {len(labels)} labels")
        self._corpus, self._model = _count_terms([]), None
        self._pending_documents, self._example_labels = documents, labels
        return self

    def add(self, text: str | Document, label: str) -> Classifier:
        """Add one example to the training set."""
        self._pending_documents.append(_to_document(text))
        self._example_labels.append(label)
        self._model = None
        return self

    @property
    def labels(self) -> list[str]:
        return sorted(set(self._example_labels))

    def predict(self, text: str | Document) -> Prediction:
        return self.predict_all([text])[0]

    def predict_all(self, texts: Iterable[str | Document]) -> list[Prediction]:
        model = self._get_model()
        predictions = model.predict(_build_samples(model, map(_to_document, texts)))
        results = []
        for ranked, _, uncertainty in assess_suggestions(model, predictions):
            suggestions = tuple(Suggestion(self._class_names[i], value) for i, value in ranked)
            results.append(Prediction(suggestions[0].category, suggestions, uncertainty is None))
        return results

    def explain(self, text: str | Document, against: str | None = None) -> Explanation:
        """Explain why the predicted label outranks `against`, by default the second-ranked one."""
        model, document = self._get_model(), _to_document(text)
        first, second, *_ = (name for name, _ in self.predict(document).suggestions)
        if against is not None:
            second = against
        if second not in self._class_names:
            raise ValueError(f"against must be one of the labels, got {against!r}")
        class_pair = self._class_names.index(first), self._class_names.index(second)
        samples = _build_samples(model, [document])
        (contributions,) = compute_contributions(model, samples, [class_pair])
        return build_explanation(
            model, first, second, contributions, lambda: f"{document.title}\n{document.body}"
        )

    def suspicions(self) -> list[float]:
        """Return each example's leave-one-out probability of being mislabelled."""
        model, rows = self._get_model(), range(len(self._example_labels))
        probabilities: list[float] = estimate_mislabel_probabilities(
            model,
            model.predict_leave_one_out(rows),
            model.get_label_mask(rows),
            model.training_samples.take_rows,
        ).tolist()
        return probabilities

    def _get_model(self) -> CalibratedClassifier:
        if self._model is not None:
            return self._model
        names = self._class_names = self.labels
        if len(names) < 2:
            raise ValueError(f"labels must contain at least 2 distinct values, got {len(names)}")
        self._corpus = self._corpus.concatenate(_count_terms(self._pending_documents))
        self._pending_documents = []
        corpus = Corpus([*self._corpus.vocabulary, _UNKNOWN_TERM], self._corpus.fields)
        held_out_rows = [[row] for row in range(len(corpus))]
        class_indices = {name: index for index, name in enumerate(names)}
        self._model = CalibratedClassifier(
            SampleBatch.from_corpus(corpus)._replace(held_out_rows=held_out_rows),
            CsrMatrix.from_lists([[class_indices[name]] for name in self._example_labels]),
            [tokenize_text(normalize_text(str(name))) for name in names],
            FIELD_REGISTRY,
        )
        return self._model


def _to_document(text: str | Document) -> Document:
    if not isinstance(text, str | Document):
        raise TypeError(f"text must be a str or a Document, got {type(text).__name__}")
    return Document(text) if isinstance(text, str) else text


def _count_terms(documents: Iterable[Document]) -> Corpus:
    return Corpus.from_counts(FIELD_NAMES, map(count_fields, documents))


def _build_samples(model: CalibratedClassifier, documents: Iterable[Document]) -> SampleBatch:
    """Count `documents` over the model's vocabulary."""
    corpus, training = _count_terms(documents), model.training_samples.corpus
    unknown_index = len(training.vocabulary) - 1
    indices = [
        unknown_index if i is None else i for i in map(training.find_term, corpus.vocabulary)
    ]
    return SampleBatch.from_corpus(corpus.remap_terms(training.vocabulary, np.array(indices)))
