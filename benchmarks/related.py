"""Score related posts against the links that authors made between their own posts.

    python -m benchmarks.related BLOGS

Links and their anchor text are removed before indexing. Two posts are related if either links to
the other. Each blog is scored with weights fitted on the other blogs.
"""

import argparse
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
lazy from scipy.sparse import hstack
lazy from sklearn.feature_extraction import DictVectorizer
lazy from sklearn.feature_extraction.text import TfidfTransformer
lazy from sklearn.preprocessing import normalize

from pelican_nbcategory.analysis.related import DEFAULT_RELATED_COUNT, RelatedPostIndex
from pelican_nbcategory.content.posts import Post
from pelican_nbcategory.model.optimization import maximize_posterior, softmax
from pelican_nbcategory.model.similarity import FEATURE_NAMES, Candidates
from pelican_nbcategory.model.sparse import Corpus, FieldCounts, FloatArray
from pelican_nbcategory.text.fields import FIELD_NAMES, count_fields

from .sites import list_site_directories, open_site

_ANCHOR = re.compile(r"""<a\s[^>]*?href=["']([^"'#?]*).*?</a>""", re.S)
_DATE_PREFIX = re.compile(r"^\d{4}-?\d\d-?\d\d[-_]")
_MIN_LINKED_POSTS = 20
_MIN_STEM_LENGTH = 8  # Shorter stems, such as "about", also match other sites' pages.
_PRIOR_PRECISION = 1e-3


class LinkedBlog(NamedTuple):
    name: str
    posts: list[Post]
    counts: list[FieldCounts]
    links: dict[int, set[int]]  # by post index, in both directions
    candidates: dict[int, Candidates]  # for each key of `links`


def load_linked_blogs(blogs_directory: Path) -> list[LinkedBlog]:
    blogs = map(_load_blog, list_site_directories(blogs_directory))
    return [blog for blog in blogs if len(blog.links) >= _MIN_LINKED_POSTS]


def _load_blog(directory: Path) -> LinkedBlog:
    workspace = open_site(directory)
    site, generator = workspace.site, workspace.generator
    posts = [post for post in site.posts if post.status == "published"]
    counts: list[FieldCounts] = []
    link_targets = []
    with generator.enter_site():
        for post in posts:
            document = generator.read_post(post.path, site.read_source(post.path)).document
            link_targets.append(_ANCHOR.findall(document.html))
            body = _ANCHOR.sub(" ", document.html)
            counts.append(count_fields(replace(document, body=body, is_html=True)))
    links = _resolve_links(posts, link_targets)
    corpus = Corpus.from_counts(FIELD_NAMES, counts)
    index = RelatedPostIndex(replace(site, posts=posts, corpus=corpus))
    candidates = {
        query: index.get_index(posts[query].lang).find_candidates([query], [[]])[0]
        for query in links
    }
    return LinkedBlog(directory.name, posts, counts, links, candidates)


def _resolve_links(posts: Sequence[Post], link_targets: Sequence[list[str]]) -> dict[int, set[int]]:
    """Match links to the posts of the same language by the last segment of their path."""
    indices_by_stem = defaultdict(list)
    for post_index, post in enumerate(posts):
        indices_by_stem[post.lang, _get_stem(post.path)].append(post_index)
    links = defaultdict(set)
    for source, targets in enumerate(link_targets):
        for stem in map(_get_stem, targets):
            match indices_by_stem[posts[source].lang, stem]:
                case [target] if target != source and len(stem) >= _MIN_STEM_LENGTH:
                    links[source].add(target)
                    links[target].add(source)
    return dict(links)


def _get_stem(path: str) -> str:
    path = re.sub(r"(/index)?(\.(md|markdown|rst|html))?/?$", "", unquote(path).lower(), count=1)
    return _DATE_PREFIX.sub("", re.split(r"[/|}]", path)[-1])


def fit_related_coefficients(blogs: Sequence[LinkedBlog]) -> dict[str, float]:
    """Fit a softmax over each post's candidates to its links. Each blog has equal weight."""
    size = len(FEATURE_NAMES)

    def compute_derivatives(weights: FloatArray) -> tuple[FloatArray, FloatArray]:
        gradient, fisher_information = np.zeros(size), np.zeros((size, size))
        for blog in blogs:
            for query, (rows, features, _) in blog.candidates.items():
                targets = np.isin(rows, list(blog.links[query])) / len(blog.links[query])
                if targets.any():
                    targets /= len(blog.links)
                    (probabilities,) = softmax((features @ weights)[None])
                    centered = features - probabilities @ features
                    gradient += targets @ centered
                    fisher_information += targets.sum() * (centered.T * probabilities) @ centered
        return gradient, fisher_information

    # Newton's method overshoots from zero, so it starts from a ranking by text alone.
    start = 2 * np.eye(size)[0]
    weights = maximize_posterior(
        compute_derivatives, start, _PRIOR_PRECISION * np.eye(size), tolerance=0.01
    )
    return dict(zip(FEATURE_NAMES, weights.round(2).tolist(), strict=True))


def _rank_with_weights(blog: LinkedBlog, coefficients: dict[str, float]) -> dict[int, list[int]]:
    weights = np.array([coefficients[name] for name in FEATURE_NAMES])
    return {
        query: rows[np.argsort(-features @ weights, kind="stable")].tolist()
        for query, (rows, features, _) in blog.candidates.items()
    }


def _rank_with_tfidf(blog: LinkedBlog) -> dict[int, list[int]]:
    blocks = []
    for field, weight in (("text", 1), ("title", 0.5), ("tags", 0.5)):
        counts = DictVectorizer().fit_transform([post[field] for post in blog.counts])
        if counts.nnz:
            blocks.append(weight * TfidfTransformer(sublinear_tf=True).fit_transform(counts))
    vectors = normalize(hstack(blocks).tocsr())
    return _rank_by_scores(blog, (vectors @ vectors.T).toarray())


def _rank_by_shared_tags(blog: LinkedBlog) -> dict[int, list[int]]:
    """Ties go to the post that is nearest in date order."""
    tag_sets = [{tag.key for tag in post.tags} for post in blog.posts]
    shared = np.array([[len(first & second) for second in tag_sets] for first in tag_sets])
    ranks = np.argsort(np.argsort([post.date or 0 for post in blog.posts], kind="stable"))
    return _rank_by_scores(blog, shared - np.abs(ranks[:, None] - ranks) / len(ranks))


def _rank_by_scores(blog: LinkedBlog, scores: FloatArray) -> dict[int, list[int]]:
    return {
        query: [
            row
            for row in np.argsort(-scores[query], kind="stable").tolist()
            if row != query and blog.posts[row].lang == blog.posts[query].lang
        ]
        for query in blog.links
    }


def _compute_recall(blog: LinkedBlog, rankings: dict[int, list[int]]) -> float:
    count = DEFAULT_RELATED_COUNT
    recalls = [
        len(expected.intersection(rankings[query][:count])) / min(len(expected), count)
        for query, expected in blog.links.items()
    ]
    return float(np.mean(recalls))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("blogs", type=Path, help="a directory of blogs")
    blogs = load_linked_blogs(parser.parse_args().blogs)
    print("| Recall at 5 | nbcategory | TF-IDF | shared tags |\n|---|---|---|---|")
    table = []
    for blog in blogs:
        coefficients = fit_related_coefficients([other for other in blogs if other is not blog])
        rankings = (
            _rank_with_weights(blog, coefficients),
            _rank_with_tfidf(blog),
            _rank_by_shared_tags(blog),
        )
        table.append([_compute_recall(blog, ranking) for ranking in rankings])
        _print_row(blog.name, table[-1])
    _print_row(f"Mean of {len(blogs)} blogs", np.mean(table, axis=0).tolist())
    print(f"\nWeights fitted on all: {fit_related_coefficients(blogs)}")


def _print_row(name: str, recalls: Sequence[float]) -> None:
    print(f"| {name} | {' | '.join(f'{recall:.3f}' for recall in recalls)} |", flush=True)


if __name__ == "__main__":
    main()
