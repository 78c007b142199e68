import random
import tracemalloc
from collections import Counter

import numpy as np
import pytest
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import normalize

from pelican_nbcategory.model.neighbors import NeighborIndex
from pelican_nbcategory.model.sparse import Corpus

WEIGHTS = {"body": 1, "head": 0.5}
parametrize_seed = pytest.mark.parametrize("seed", range(4))


def generate_posts(seed, row_count):
    rng = random.Random(seed)

    def generate_field(max_length):
        draws = range(rng.randint(0, max_length))
        return Counter(f"w{int(rng.paretovariate(0.4)) % 500}" for _ in draws)

    return [{"body": generate_field(30), "head": generate_field(3)} for _ in range(row_count)]


def compute_exact_cosines(posts, indexed_rows):
    blocks = []
    for field, weight in WEIGHTS.items():
        counts = DictVectorizer().fit_transform(post[field] for post in posts)
        tfidf = TfidfTransformer(sublinear_tf=True).fit(counts[indexed_rows])
        blocks.append(weight * tfidf.transform(counts).toarray())
    vectors = normalize(np.hstack(blocks))
    return vectors @ vectors.T


@parametrize_seed
def test_find_neighbors_is_exact_on_small_corpus(seed):
    posts, indexed_rows = generate_posts(seed, 90), list(range(0, 90, 2))
    held_out_rows = [[(row * 6) % 90] for row in range(90)]
    index = NeighborIndex(Corpus.from_counts(WEIGHTS, posts), WEIGHTS, indexed_rows)
    neighbors = index.find_neighbors(range(90), 5, held_out_rows)
    for row, cosines in enumerate(compute_exact_cosines(posts, indexed_rows)):
        allowed = [other for other in indexed_rows if other not in (row, *held_out_rows[row])]
        np.testing.assert_allclose(
            neighbors.cosines[row], -np.sort(-cosines[allowed])[:5], atol=1e-3
        )
        for other, cosine in zip(neighbors.rows[row], neighbors.cosines[row], strict=True):
            assert other in allowed if cosine else other == -1
            assert other == -1 or cosine == pytest.approx(cosines[other], abs=1e-3)


@parametrize_seed
def test_find_neighbors_ignores_batch_and_unindexed_rows(seed):
    posts = generate_posts(seed, 700)
    expected = NeighborIndex(
        Corpus.from_counts(WEIGHTS, posts), WEIGHTS, range(600)
    ).find_neighbors(range(700), 8)
    actual = NeighborIndex(Corpus.from_counts(WEIGHTS, posts[:600]), WEIGHTS).find_neighbors(
        [599, 3], 8
    )
    assert actual.rows.tolist() == expected.rows[[599, 3]].tolist()
    assert actual.cosines.tolist() == expected.cosines[[599, 3]].tolist()


def test_find_neighbors_uses_only_weighted_fields():
    posts = [{"body": {"a": 1}, "head": {"x": 1}}, {"head": {"x": 1}}, {"body": {"a": 1, "b": 9}}]
    corpus = Corpus.from_counts(WEIGHTS, posts)
    assert NeighborIndex(corpus, {"body": 1}).find_neighbors([0], 2).rows.tolist() == [[2, -1]]
    assert NeighborIndex(corpus, {"head": 1}).find_neighbors([0], 2).rows.tolist() == [[1, -1]]


@pytest.mark.parametrize("posts", [[], [{}], [{}, {"body": {"a": 1}}]])
@pytest.mark.parametrize("indexed_rows", [None, []])
def test_find_neighbors_pads_empty_result(posts, indexed_rows):
    index = NeighborIndex(Corpus.from_counts(WEIGHTS, posts), WEIGHTS, indexed_rows)
    assert index.find_neighbors(range(len(posts)), 2).rows.tolist() == [[-1, -1]] * len(posts)


@pytest.mark.slow
def test_find_neighbors_memory_is_linear_for_identical_rows():
    corpus = Corpus.from_counts(WEIGHTS, [{"body": Counter("abcdefghij")}] * 10_000)
    tracemalloc.start()
    neighbors = NeighborIndex(corpus, WEIGHTS).find_neighbors(range(10_000), 3)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (neighbors.rows >= 0).all()
    assert peak < 30e6
