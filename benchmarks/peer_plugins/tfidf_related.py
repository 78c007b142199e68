"""A Pelican plugin that sets `related_posts` by scikit-learn's TF-IDF, as a peer for timing."""

import re
from typing import Any

from pelican import signals
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import NearestNeighbors

_RELATED_COUNT = 5


def set_related_posts(generator: Any) -> None:
    articles = generator.articles
    texts = [re.sub("<[^>]*>", " ", f"{article.title} {article._content}") for article in articles]
    vectors = TfidfVectorizer(sublinear_tf=True).fit_transform(texts)
    index = NearestNeighbors(n_neighbors=_RELATED_COUNT, metric="cosine").fit(vectors)
    for article, rows in zip(articles, index.kneighbors(return_distance=False), strict=True):
        article.related_posts = [articles[row] for row in rows]


def register() -> None:
    signals.article_generator_finalized.connect(set_related_posts)
