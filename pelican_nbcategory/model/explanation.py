"""The margin between two classes, decomposed by field and by term."""

from collections.abc import Container, Sequence
from typing import NamedTuple

import numpy as np

from .classifier import CalibratedClassifier
from .predictions import CLASS_SIZE_PENALTY
from .scorers import SIZE, SampleBatch, TermContributions
from .sparse import Corpus, FloatArray, IntArray, sum_by_index

_MAX_TERMS = 80
# A term is discriminative if its rate in one class is over this multiple of its rate elsewhere.
_MIN_RATE_RATIO = 3


class Contributions(NamedTuple):
    """Positive values favor the first of the two classes."""

    margin: float
    by_field: dict[str, float]  # includes the other feature sources, and sums to `margin`
    by_term: dict[str, float]  # the discriminative terms with the largest contributions


def compute_contributions(
    model: CalibratedClassifier, samples: SampleBatch, class_pairs: Sequence[tuple[int, int]]
) -> list[Contributions]:
    """Decompose each sample's difference in ranking score between its pair of classes."""
    if not class_pairs:
        return []
    corpus, schema, classes = samples.corpus, model.schema, np.array(class_pairs)
    weights = model.get_weights(corpus)
    terms = model.extractor.compute_term_contributions(samples, classes, weights)
    weights[:, schema.features.index(SIZE)] -= CLASS_SIZE_PENALTY
    values, rows = model.extractor.extract_features(samples).values, np.arange(len(corpus))
    margins = (values[rows, classes[:, 0]] - values[rows, classes[:, 1]]) * weights

    by_field = {field: corpus.fields[field].sum_rows(terms[field].margins) for field in terms}
    by_field["name"] = margins[:, schema.select_kinds(["name"])].sum(axis=1)
    for feature in schema.features:
        if feature.source not in by_field:
            mask = schema.select_sources([feature.source])
            by_field[feature.source] = margins[:, mask].sum(axis=1)
    topical_terms = {field: terms[field] for field in schema.topical_fields}
    rate_fields = [schema.main_field, *schema.optional_fields]
    return [
        Contributions(
            float(margins[row].sum()),
            {field: float(totals[row]) for field, totals in by_field.items()},
            _select_contributing_terms(corpus, topical_terms, rate_fields, row),
        )
        for row in range(len(corpus))
    ]


def get_discriminative_terms(model: CalibratedClassifier, count: int) -> list[dict[str, float]]:
    """Return, for each class, the `count` terms most specific to its rows, with their scores."""
    counts = model.extractor.models[model.schema.main_field].counts
    table, vocabulary = counts.term_class_counts, model.training_samples.corpus.vocabulary
    class_sizes = model.extractor.class_sizes[table.indices]
    other_counts = counts.document_frequencies[table.row_indices] - table.data
    rates = table.data / (class_sizes + 1)
    other_rates = (other_counts + 0.5) / (len(model.label_matrix) - class_sizes + 1)
    # A term of a single row describes that row, not its class.
    entries = np.flatnonzero((table.data >= 2) & (rates > _MIN_RATE_RATIO * other_rates))
    scores = rates[entries] * np.log(rates[entries] / other_rates[entries])
    terms, classes = counts.corpus_terms[table.row_indices[entries]], table.indices[entries]
    return [
        _select_largest(vocabulary, terms[classes == index], scores[classes == index], count)
        for index in range(counts.class_count)
    ]


def get_document_frequency(model: CalibratedClassifier, term: str) -> int:
    """Return the number of training rows that have `term` in the main field."""
    index = model.training_samples.corpus.find_term(term)
    counts = model.extractor.models[model.schema.main_field].counts
    return 0 if index is None else counts.get_document_frequency(index)


def _select_contributing_terms(
    corpus: Corpus,
    contributions: dict[str, TermContributions],
    rate_fields: Container[str],
    row: int,
) -> dict[str, float]:
    """Return one row's discriminative terms, with their contributions summed over the fields.

    Only the rates in `rate_fields` decide: in titles, even "the" can be discriminative by chance.
    """
    terms, margins, directions = [], [], []
    for field, contribution in contributions.items():
        matrix = corpus.fields[field]
        entries = slice(matrix.indptr[row], matrix.indptr[row + 1])
        first, second = contribution.first_rates[entries], contribution.second_rates[entries]
        direction = np.zeros(len(first))
        if field in rate_fields:
            direction[first > _MIN_RATE_RATIO * second] = 1
            direction[second > _MIN_RATE_RATIO * first] = -1
        terms.append(matrix.indices[entries])
        margins.append(contribution.margins[entries])
        directions.append(direction)
    distinct_terms, inverse = np.unique(np.concatenate(terms), return_inverse=True)
    totals = sum_by_index(inverse, np.concatenate(margins), len(distinct_terms))
    mask = totals * sum_by_index(inverse, np.concatenate(directions), len(distinct_terms)) > 0
    return _select_largest(corpus.vocabulary, distinct_terms[mask], totals[mask], _MAX_TERMS)


def _select_largest(
    vocabulary: list[str], terms: IntArray, values: FloatArray, count: int
) -> dict[str, float]:
    order = np.argsort(-np.abs(values).round(9), kind="stable")[:count]
    pairs = zip(terms[order].tolist(), values[order].tolist(), strict=True)
    return {vocabulary[term]: value for term, value in pairs}
