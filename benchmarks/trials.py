"""The experiments that the coefficients are fitted on and that accuracy is measured with.

Each blog is reduced to a single-label data set, and each trial is a variant of that site.
"""

import hashlib
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from enum import Enum, auto
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from pelican_nbcategory.analysis.verdicts import PostAuditor
from pelican_nbcategory.content.posts import Site
from pelican_nbcategory.content.taxonomy import Term
from pelican_nbcategory.model.coefficients import Coefficients
from pelican_nbcategory.model.sparse import Indices, IntArray
from pelican_nbcategory.settings import Settings

FOLD_COUNT = 5
MAX_POSTS = 1200
REPLAY_BATCH_COUNT = 12
MIN_REPLAY_HISTORY = 20
WITHHELD_CATEGORY_COUNT = 3
MIN_WITHHELD_SIZE = 5
NOISE_RATE = 0.05
SMALL_SITE_SIZES = (20, 20, 20, 20, 40)
MIN_PLANTED_TOTAL = 30  # over all the seeds of one blog


class Protocol(Enum):
    FOLDS = auto()  # each stratified fifth in turn becomes drafts
    REPLAY = auto()  # posts arrive in date order, and only earlier ones are known
    WITHHELD = auto()  # all the posts of one category become drafts
    PLANTED = auto()  # some posts get another post's category
    UNTOUCHED = auto()  # the authors' labels are audited as they are


class Trial(NamedTuple):
    protocol: Protocol
    site: Site
    test_indices: range  # of the posts to score
    expected: list[str]  # the author's category for each of `test_indices`


def create_auditor(site: Site, coefficients: Coefficients) -> PostAuditor:
    auditor = PostAuditor(site, Settings(catch_all=()))
    auditor.training.coefficients = coefficients
    return auditor


class Answer(NamedTuple):
    """A classifier's output for one post. NaN marks what it does not provide."""

    categories: list[str]  # best first
    probability: float = np.nan  # of the first
    is_confident: bool = False
    suspicion: float = np.nan
    is_flagged: bool = False


def prepare_blogs(sites: Mapping[str, Site]) -> dict[str, Site]:
    """Return the single-label version of each site that has enough labels to audit."""
    blogs = {}
    for name, site in sites.items():
        auditor = PostAuditor(site, Settings())
        if reason := auditor.training.insufficient_data_reason:
            print(f"{name} is skipped: {reason}")
        else:
            blogs[name] = _reduce_to_first_labels(auditor)
    return blogs


def select_posts(site: Site, post_indices: Indices) -> Site:
    posts = [site.posts[index] for index in post_indices]
    return replace(site, posts=posts, corpus=site.corpus.take_rows(post_indices))


def get_labels(blog: Site) -> list[str]:
    return [post.categories[0].name for post in blog.posts]


def remove_tags(blog: Site) -> Site:
    tags = blog.corpus.fields["tags"]
    fields = blog.corpus.fields | {"tags": tags.filter_entries(np.zeros(len(tags.data), bool))}
    return replace(blog, corpus=replace(blog.corpus, fields=fields))


def assign_folds(labels: Sequence[str]) -> IntArray:
    """Return each post's stratified fold."""
    folds = np.empty(len(labels), int)
    folds[np.argsort(labels, kind="stable")] = np.arange(len(labels)) % FOLD_COUNT
    return folds


def generate_suggestion_trials(blog: Site) -> Iterator[Trial]:
    shared = drop_single_post_categories(blog)
    folds = assign_folds(get_labels(shared))
    for fold in range(FOLD_COUNT):
        training, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        yield create_draft_trial(Protocol.FOLDS, shared, training, test)
    if len({post.date for post in blog.posts}) < REPLAY_BATCH_COUNT:
        return

    labels = np.array(get_labels(blog))
    order = np.argsort([post.date or 0 for post in blog.posts], kind="stable")
    start = max(MIN_REPLAY_HISTORY, len(order) // 5)
    cuts = np.unique(np.linspace(start, len(order), REPLAY_BATCH_COUNT + 1).astype(int))
    for start, end in pairwise(cuts):
        if len(set(labels[order[:start]])) > 1:
            yield create_draft_trial(Protocol.REPLAY, blog, order[:start], order[start:end])

    sizes = Counter(labels.tolist())
    eligible = sorted(name for name, size in sizes.most_common()[1:] if size >= MIN_WITHHELD_SIZE)
    if len(sizes) > 2:
        for name in np.random.RandomState(0).permutation(eligible)[:WITHHELD_CATEGORY_COUNT]:
            training, test = np.flatnonzero(labels != name), np.flatnonzero(labels == name)
            yield create_draft_trial(Protocol.WITHHELD, blog, training, test)


def generate_audit_trials(blog: Site, first_seed: int = 0) -> Iterator[Trial]:
    """Yield the untouched blog, then copies with planted label errors."""
    blog = drop_single_post_categories(blog)
    expected, post_indices = get_labels(blog), range(len(blog.posts))
    yield Trial(Protocol.UNTOUCHED, blog, post_indices, expected)
    planted_count = max(3, round(NOISE_RATE * len(expected)))
    for seed in range(max(2, MIN_PLANTED_TOTAL // planted_count)):
        yield _plant_errors(blog, planted_count, np.random.RandomState(first_seed + seed))


def generate_small_trials(blog: Site) -> Iterator[Trial]:
    """Yield small random samples of the blog, with errors planted at `NOISE_RATE`."""
    for seed, size in enumerate(SMALL_SITE_SIZES):
        rng = np.random.RandomState(seed)
        sample = select_posts(blog, rng.permutation(len(blog.posts))[:size])
        if len(set(get_labels(sample))) > 1:
            yield _plant_errors(sample, round(NOISE_RATE * size), rng)


def create_draft_trial(protocol: Protocol, blog: Site, training: Indices, test: Indices) -> Trial:
    """Return a trial on the posts `training`, with the posts `test` as unlabelled drafts."""
    site = select_posts(blog, [*training, *test])
    test_indices, expected = (
        range(len(training), len(site.posts)),
        get_labels(site)[len(training) :],
    )
    for index in test_indices:
        site.posts[index] = site.posts[index]._replace(
            status="draft", category_origin="default", categories=()
        )
    return Trial(protocol, site, test_indices, expected)


def drop_single_post_categories(blog: Site) -> Site:
    labels = get_labels(blog)
    sizes = Counter(labels)
    return select_posts(blog, [index for index, label in enumerate(labels) if sizes[label] > 1])


def _reduce_to_first_labels(auditor: PostAuditor) -> Site:
    """Keep one language version of each trained post, with its first category, in hash order."""
    site, training = auditor.site, auditor.training
    rows = enumerate(training.post_indices)
    originals = [index for row, index in rows if row == min(training.get_held_out_rows(index))]
    originals.sort(key=lambda index: hashlib.sha256(site.posts[index].path.encode()).digest())
    blog = select_posts(site, originals[:MAX_POSTS])
    for position, index in enumerate(originals[:MAX_POSTS]):
        label = auditor.assignments.labels[index][0]
        blog.posts[position] = site.posts[index]._replace(
            categories=(Term(label.key, label.slug),),
            category_origin="header",
            confirmed_category=None,
            lang="",
            translation_id="",
        )
    return replace(blog, corpus=blog.corpus.drop_unused_terms())


def _plant_errors(blog: Site, count: int, rng: np.random.RandomState) -> Trial:
    labels, posts = np.array(get_labels(blog)), list(blog.posts)
    for index in rng.choice(len(posts), count, replace=False):
        donor = blog.posts[rng.choice(np.flatnonzero(labels != labels[index]))]
        posts[index] = posts[index]._replace(categories=donor.categories)
    return Trial(Protocol.PLANTED, replace(blog, posts=posts), range(len(posts)), get_labels(blog))
