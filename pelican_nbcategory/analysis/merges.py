"""Which categories or tags duplicate one another, judged by their names and their posts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np

from ..content.duplicates import (
    DuplicateGroup,
    DuplicateIndex,
    DuplicateKind,
    NameUsage,
    TagReport,
    find_certain_duplicates,
)
from ..content.names import (
    are_declared_distinct,
    is_abbreviation,
    is_typo,
    normalize_name,
    tokenize_name,
)
from ..content.posts import Post
from ..content.taxonomy import Taxonomy, Term, get_term_key
from ..model.sparse import BoolArray
from .mentions import find_mentions
from .training import MAX_CATEGORIES
from .verdicts import PostAuditor
lazy from .cluster_search import sample_evenly

_NEIGHBOR_COUNT = 5
_MAX_QUERY_POSTS = 40
# One term's posts resemble another's if this share of their nearest neighbors has the other.
_MIN_NEIGHBOR_SHARE = 0.4
# A name is a topic of its own if this share of its posts uses it, at this multiple of the
# share among the other term's posts.
_MIN_MENTION_SHARE = 0.5
_MIN_MENTION_RATIO = 2


class MergeFinder:
    """Compares the terms of one taxonomy. Only published posts are considered."""

    def __init__(self, auditor: PostAuditor, taxonomy: Taxonomy) -> None:
        self.taxonomy, self.site = taxonomy, auditor.site
        self._training, self._distinct = auditor.training, auditor.settings.distinct
        self.terms: dict[str, Term] = {}  # by spelling
        self.post_counts: Counter[str] = Counter()  # by spelling
        self._posts_by_key: defaultdict[str, list[int]] = defaultdict(list)
        self._published = [
            index for index, post in enumerate(self.site.posts) if post.status == "published"
        ]
        self._mentions: dict[tuple[str, bool], BoolArray] = {}
        is_tag = taxonomy is Taxonomy.TAG
        for post_index in sorted(self._published, key=lambda index: self.site.posts[index].path):
            post = self.site.posts[post_index]
            terms = post.tags if is_tag else auditor.assignments.get_stated_categories(post_index)
            for term in dict.fromkeys(terms):
                self.terms[term.name] = term
                self.post_counts[term.name] += 1
                self._posts_by_key[term.key].append(post_index)

    def get_posts(self, *names: str) -> tuple[Post, ...]:
        """Return the posts that have any of `names`."""
        indices = (index for name in names for index in self._get_post_indices(name))
        return tuple(self.site.posts[index] for index in dict.fromkeys(indices))

    def find_duplicates(self, names: Iterable[str] | None = None) -> list[DuplicateGroup]:
        """Return the certain groups among `names` (default: all), then the guessed ones."""
        post_counts = {name: self.post_counts[name] for name in names or self.post_counts}
        certain_groups = find_certain_duplicates(post_counts, self._distinct)
        # Guesses name only spellings that those merges keep, so both work in either order.
        totals = dict(post_counts)
        for group in certain_groups:
            for variant in group.variants:
                totals[group.canonical.name] += totals.pop(variant.name)
        index, guesses = DuplicateIndex(totals, self._distinct), []
        for name, canonical in index.canonical_names.items():
            kind = index.classify(name, canonical) if name != canonical else None
            if kind and (pair := self._verify_guess(name, canonical, kind)):
                source, target = (NameUsage(n, post_counts[n]) for n in pair)
                guesses.append(DuplicateGroup(target, (source,), kind, self.get_posts(source.name)))
        return certain_groups + guesses

    def find_synonyms(self, sizes: Mapping[str, int]) -> Iterator[tuple[str, str]]:
        """Yield (larger, smaller) pairs with related names and similar posts.

        `sizes` has the names to compare, largest first. Above `MAX_CATEGORIES` names, one-post
        terms are not compared with each other, which would take quadratic time.
        """
        for larger, smaller in combinations(sizes, 2):
            if sizes[larger] < 2 and len(sizes) > MAX_CATEGORIES:
                return
            if (
                _may_be_related(larger, smaller)
                and self.can_merge(larger, smaller)
                and self._may_be_synonyms(larger, smaller)
                and self._has_similar_posts(smaller, larger)
            ):
                yield larger, smaller

    def can_merge(self, first: str, second: str) -> bool:
        """Return False if the settings or the tree of categories declare two terms distinct."""
        first_term, second_term = self.terms[first], self.terms[second]
        return not (
            are_declared_distinct(first, second, self._distinct)
            or first_term.is_within(second_term.key)
            or second_term.is_within(first_term.key)
        )

    def is_separate_topic(self, name: str, other_name: str) -> bool:
        """Return whether the posts of `name` use that name, and those of `other_name` do not."""
        own_share, other_share = (self._get_mention_share(name, n) for n in (name, other_name))
        return own_share >= _MIN_MENTION_SHARE and own_share > _MIN_MENTION_RATIO * other_share

    def _verify_guess(
        self, variant: str, canonical: str, kind: DuplicateKind
    ) -> tuple[str, str] | None:
        """Return the (source, target) of a guessed merge, or None if the posts contradict it."""
        if kind is DuplicateKind.SUFFIX:
            return variant, canonical
        # Stems have no accents, so they would match either spelling of an accent pair.
        is_typo_guess = kind is DuplicateKind.TYPO
        if not self._find_mentions(variant, match_stems=is_typo_guess)[self._published].any():
            return variant, canonical
        if not self._find_mentions(canonical, match_stems=is_typo_guess)[self._published].any():
            return (canonical, variant) if is_typo_guess else (variant, canonical)
        # Both are real words.
        is_duplicate = not self._are_separate_topics(variant, canonical)
        is_duplicate = is_duplicate and self._has_similar_posts(variant, canonical)
        return (variant, canonical) if is_duplicate else None

    def _may_be_synonyms(self, larger: str, smaller: str) -> bool:
        short, long = sorted((larger, smaller), key=lambda name: len(normalize_name(name)))
        short_words, long_words = tokenize_name(short), tokenize_name(long)
        if is_typo(smaller, larger):
            return not self._are_separate_topics(larger, smaller)
        if short_words and short_words <= long_words:  # Linux and GNU/Linux, but not Arch Linux
            return not self.is_separate_topic(long, short)
        if not is_abbreviation(short, long):
            return False
        cross_shares = self._get_mention_share(long, short), self._get_mention_share(short, long)
        if max(cross_shares) >= _MIN_MENTION_SHARE:
            return True
        # A prefix is often a word of its own, as Java is of JavaScript.
        return not (
            normalize_name(long).startswith(normalize_name(short))
            or self.is_separate_topic(short, long)
            or self.is_separate_topic(long, short)
        )

    def _are_separate_topics(self, first: str, second: str) -> bool:
        return self.is_separate_topic(first, second) and self.is_separate_topic(second, first)

    def _has_similar_posts(self, name: str, other_name: str) -> bool:
        """Return whether the nearest neighbors of the posts of `name` often have `other_name`."""
        training = self._training
        if training.insufficient_data_reason:
            return False
        queries = sample_evenly(self._get_post_indices(name), _MAX_QUERY_POSTS)
        neighbors = training.model.extractor.neighbor_index.query_neighbors(
            self.site.corpus.take_rows(queries),
            _NEIGHBOR_COUNT,
            list(map(training.get_held_out_rows, queries)),
        )
        has_other = np.isin(training.post_indices, self._get_post_indices(other_name))
        # A term with few posts cannot fill a whole list of neighbors.
        rank_count = max(1, int(has_other.sum()))
        rows, cosines = neighbors.rows[:, :rank_count], neighbors.cosines[:, :rank_count]
        share = cosines[has_other[rows]].sum() / (cosines.sum() + 1e-9)
        return bool(share >= max(_MIN_NEIGHBOR_SHARE, has_other.mean()))

    def _get_mention_share(self, name: str, term_name: str) -> float:
        """Return the share of the posts of `term_name` that use `name` in their text."""
        return float(self._find_mentions(name)[self._get_post_indices(term_name)].mean())

    def _find_mentions(self, name: str, *, match_stems: bool = False) -> BoolArray:
        if (name, match_stems) not in self._mentions:
            mentions = find_mentions(self.site.corpus, name, match_stems=match_stems)
            self._mentions[name, match_stems] = mentions
        return self._mentions[name, match_stems]

    def _get_post_indices(self, name: str) -> Sequence[int]:
        return self._posts_by_key[get_term_key(name)]


def build_tag_report(auditor: PostAuditor) -> TagReport:
    finder = MergeFinder(auditor, Taxonomy.TAG)
    post_counts: Counter[str] = Counter()
    for name, post_count in finder.post_counts.items():
        post_counts[get_term_key(name)] += post_count
    single_use_count = sum(count == 1 for count in post_counts.values())
    return TagReport(len(post_counts), single_use_count, tuple(finder.find_duplicates()))


def _may_be_related(first: str, second: str) -> bool:
    """A cheap test that every pair of synonyms passes, since all pairs of names are compared."""
    shares_initial = normalize_name(second)[:1] in normalize_name(first)[:2]
    shares_initial = shares_initial or normalize_name(first)[:1] in normalize_name(second)[:2]
    return shares_initial or not tokenize_name(first).isdisjoint(tokenize_name(second))
