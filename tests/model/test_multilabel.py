import numpy as np
import pytest

from pelican_nbcategory.model.multilabel import CompletionModel, is_multilabel
from pelican_nbcategory.model.optimization import sigmoid
from pelican_nbcategory.model.sparse import CsrMatrix


@pytest.mark.parametrize(
    ("multilabel_count", "row_count", "expected"),
    [(0, 100, False), (4, 10, False), (5, 10, True), (7, 100, False), (8, 100, True)],
)
def test_is_multilabel(multilabel_count, row_count, expected):
    rows = [[0, 1]] * multilabel_count + [[0]] * (row_count - multilabel_count)
    assert is_multilabel(CsrMatrix.from_lists(rows)) is expected


def predict_completions(label_lists, held_out_rows=None):
    """Fit with uninformative membership logits, so that only the other rows' labels matter."""
    rows = list(range(len(label_lists)))
    logits = np.zeros((len(rows), max(map(max, label_lists)) + 1))
    held_out_rows = held_out_rows or [[row] for row in rows]
    labels, dates = CsrMatrix.from_lists(label_lists), np.array(rows, float)
    model = CompletionModel(labels, held_out_rows, dates, rows, logits)
    return sigmoid(model.predict_logits(rows, logits))


def test_completion_model_learns_that_one_class_implies_another():
    probabilities = predict_completions([[0], *[[0, 1]] * 30, *[[2]] * 30, *[[3]] * 30])
    assert probabilities[0, 1] > 0.8
    assert probabilities[0, 2] < 0.1


def test_completion_model_excludes_held_out_rows_from_cooccurrence():
    label_lists = [[0], *[[0, 1]] * 10, *[[2, 3]] * 30, *[[1]] * 10, *[[4]] * 30]
    held_out_rows = [[row] for row in range(len(label_lists))]
    included = predict_completions(label_lists, held_out_rows)[0, 1]
    held_out_rows[0] = list(range(11))
    assert predict_completions(label_lists, held_out_rows)[0, 1] < included / 2


def test_completion_model_follows_a_habit_that_changes_over_time():
    early, late = [[0], [2]] * 30, [[0, 1], [2]] * 30
    probabilities = predict_completions([*early, *late[:30], [0], *late[30:]])
    assert probabilities[20, 1] < 0.2 < 0.8 < probabilities[90, 1]
