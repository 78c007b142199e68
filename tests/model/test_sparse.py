import numpy as np
import pytest
from random_corpus import generate_counts

from pelican_nbcategory.model import sparse
from pelican_nbcategory.model.sparse import Corpus, CsrMatrix
from pelican_nbcategory.text.fields import FIELD_NAMES

pytestmark = pytest.mark.parametrize("seed", range(3))


def generate_matrix(rng, column_count=7):
    """Return a matrix with unsorted columns and an empty row, and its dense form."""
    dense = rng.integers(0, 3, (9, column_count)).astype(float)
    dense[4] = 0
    matrix = CsrMatrix.from_lists([rng.permutation(np.flatnonzero(row)) for row in dense])
    return matrix.with_data(dense[matrix.row_indices, matrix.indices]), dense


@pytest.mark.parametrize("has_values", [True, False])
@pytest.mark.parametrize("entry_count", [0, 60])
def test_from_entries_sums_duplicates(seed, has_values, entry_count):
    rng = np.random.default_rng(seed)
    rows, columns = rng.integers(0, 5, (2, entry_count))
    values = rng.random(entry_count) if has_values else None
    expected = np.zeros((6, 5))
    np.add.at(expected, (rows, columns), values if has_values else 1)
    np.testing.assert_allclose(
        CsrMatrix.from_entries(rows, columns, values, 6).to_dense(5), expected
    )


def test_from_entries_handles_keys_above_32_bits(seed):
    rows, columns = np.array([70_000, seed]), np.array([70_000, 5])
    matrix = CsrMatrix.from_entries(rows, columns, None, 70_001)
    assert (matrix.get_row(70_000), matrix.get_row(seed)) == ([70_000], [5])
    assert matrix.get_values(rows, columns).tolist() == [1, 1]


def test_get_values_is_zero_beyond_last_column(seed):
    matrix, dense = generate_matrix(np.random.default_rng(seed))
    rows, columns = np.indices((9, 20)).reshape(2, -1)
    expected = np.pad(dense, [(0, 0), (0, 13)]).ravel()
    np.testing.assert_array_equal(matrix.get_values(rows, columns), expected)


@pytest.mark.parametrize("column_count", [7, 900])  # fancy indexing, and slices
@pytest.mark.parametrize("rows", [[], [-1], [5, 6, 7, 0, 0], [8, -1, 0, 1, 3, 4, 5, -1]])
def test_take_rows_matches_dense_indexing(seed, column_count, rows):
    matrix, dense = generate_matrix(np.random.default_rng(seed), column_count)
    expected = np.vstack([dense, np.zeros(column_count)])[rows]
    np.testing.assert_array_equal(matrix.take_rows(rows).to_dense(column_count), expected)


def test_combine_rows_matches_dense_product(seed):
    rng = np.random.default_rng(seed)
    matrix, dense = generate_matrix(rng)
    rows, weights = rng.integers(-1, 9, (5, 3)), rng.random((5, 3))
    expected = (np.vstack([dense, np.zeros(7)])[rows] * weights[..., None]).sum(axis=1)
    np.testing.assert_allclose(matrix.combine_rows(rows, weights).to_dense(7), expected)


@pytest.mark.parametrize("selects_rows", [False, True])
def test_corpus_is_independent_of_assembly_order(seed, selects_rows):
    posts, _ = generate_counts(seed)
    order = np.random.default_rng(seed).permutation(24)[4:] if selects_rows else np.arange(4, 24)
    expected = Corpus.from_counts(FIELD_NAMES, [posts[index] for index in order])
    first, second = (Corpus.from_counts(FIELD_NAMES, part) for part in (posts[15:], posts[:15]))
    if selects_rows:
        actual = first.concatenate(second, (order + 9) % 24)
    else:
        actual = first.concatenate(second).take_rows([*range(13, 24), *range(9)])
    actual = actual.drop_unused_terms()
    assert actual.vocabulary == expected.vocabulary
    for field in FIELD_NAMES:
        for name in ("row_lengths", "indices", "data"):
            np.testing.assert_array_equal(
                getattr(actual.fields[field], name), getattr(expected.fields[field], name)
            )


@pytest.mark.parametrize("rows", [None, [], [7, 2, 4, 5, 6]])
def test_column_totals_and_batches_cover_selected_rows(seed, rows, monkeypatch):
    monkeypatch.setattr(sparse, "_BATCH_SIZE", 2)
    matrix, dense = generate_matrix(np.random.default_rng(seed))
    expected = dense if rows is None else dense[rows]
    assert matrix.sum_columns(7, rows).tolist() == expected.sum(axis=0).tolist()
    assert matrix.count_columns(7, rows).tolist() == (expected > 0).sum(axis=0).tolist()
    batches = [batch.to_dense(7) for batch in matrix.take_batches(rows)]
    assert np.concatenate(batches).tolist() == expected.tolist()
