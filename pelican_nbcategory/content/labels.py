"""Decide which of the categories that a generator assigns are labels chosen by an author.

Site-wide statistics use published posts only, so a draft never changes another post's label.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence, Set
from dataclasses import dataclass
from functools import cache
from itertools import chain, compress

from .names import normalize_name, remove_separators
from .posts import NO_CATEGORY, Post
from .taxonomy import Term, get_term_key

_MONTH = r"\d\d?|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_DATE_DIRECTORY = re.compile(
    rf"(?:^|/)(?:19|20)\d\d(?:[-_./ ]?(?:{_MONTH})(?:[-_./ ]?\d\d?(?:[-_ ][^/]*)?)?)?$", re.I
)
# A bundle is a directory that holds one post and its assets.
_MIN_BUNDLE_COUNT = 4
_MAX_BUNDLE_SIZE = 2


@dataclass(frozen=True)
class LabelAssignments:
    """`labels[i]` holds the categories of `posts[i]`, each in its most common spelling.

    A catch-all category is a label only for a post that has no other category.
    """

    posts: Sequence[Post]
    labels: list[tuple[Term, ...]]
    spellings: dict[str, Counter[str]]  # published post count per spelling, by term key
    canonical_terms: dict[str, Term]  # the most common published spelling, by term key
    catch_all_keys: frozenset[str]
    storage_directories: tuple[str, ...]

    def get_stated_categories(self, post_index: int) -> tuple[Term, ...]:
        """Return the post's categories as it spells them, omitting a storage directory's name."""
        return self.posts[post_index].categories if self.labels[post_index] else ()

    def has_category(self, post_index: int, key: str) -> bool:
        """Return whether the post states the category `key` or one of its descendants."""
        return any(term.is_within(key) for term in self.get_stated_categories(post_index))

    def needs_category(self, post_index: int) -> bool:
        """Return whether the post is readable, unconfirmed, and unlabelled or in a catch-all."""
        post, label = self.posts[post_index], self.labels[post_index]
        if post.read_error or is_confirmed(post, label):
            return False
        return not label or label[0].key in self.catch_all_keys


def assign_labels(posts: Sequence[Post], catch_all_names: Sequence[str]) -> LabelAssignments:
    published = [post for post in posts if post.status == "published"]
    storage_directories = _find_storage_directories(published)
    all_chosen = [_get_chosen_categories(post, storage_directories) for post in posts]
    is_published = (post.status == "published" for post in posts)
    term_counts = Counter(chain.from_iterable(compress(all_chosen, is_published)))
    spellings: defaultdict[str, Counter[str]] = defaultdict(Counter)
    canonical_terms: dict[str, Term] = {}
    for term, post_count in term_counts.items():
        spellings[term.key][term.name] += post_count
    for term in sorted(term_counts, key=lambda term: (-term_counts[term], term.name)):
        canonical_terms.setdefault(term.key, term)

    normalized_catch_alls = set(map(normalize_name, catch_all_names))
    all_terms = {term for post in posts for term in post.categories}
    catch_all_keys = frozenset(
        term.key
        for term in all_terms
        if normalized_catch_alls & _normalize_term(canonical_terms.get(term.key, term))
    )

    @cache
    def create_label(chosen: tuple[Term, ...], is_directory_draft: bool) -> tuple[Term, ...]:
        if is_directory_draft:  # A directory that holds only drafts is not a category.
            chosen = tuple(term for term in chosen if term.key in canonical_terms)
        topics = [term for term in chosen if term.key not in catch_all_keys]
        return tuple(canonical_terms.get(term.key, term) for term in topics or chosen)

    labels = [
        create_label(chosen, post.status == "draft" and post.has_directory_category)
        for post, chosen in zip(posts, all_chosen, strict=True)
    ]
    directories = {post.directory for post in published if post.has_directory_category}
    return LabelAssignments(
        posts=posts,
        labels=labels,
        spellings=dict(spellings),
        canonical_terms=canonical_terms,
        catch_all_keys=catch_all_keys,
        storage_directories=tuple(sorted(directories & storage_directories)),
    )


def is_confirmed(post: Post, label: Sequence[Term]) -> bool:
    """Return whether the post's Category-Confirmed header matches its current `label`."""
    if post.confirmed_category is not None and not label:
        return normalize_name(post.confirmed_category.name) == NO_CATEGORY
    return bool(get_confirmed_terms(post, label))


def get_confirmed_terms(post: Post, label: Sequence[Term]) -> Sequence[Term]:
    """Return the terms of `label` that the Category-Confirmed header covers.

    The header is either the first term or a comma-separated list of them all, in any order.
    """
    confirmed = post.confirmed_category
    if confirmed is None or not label:
        return ()
    if _split_keys(confirmed.name) == _split_keys(format_confirmation(label)):
        return label
    # Release 0.2.0 wrote the most common spelling with the same slug, such as "clean-code".
    is_first = confirmed.key == label[0].key or (
        confirmed.slug == label[0].slug
        and normalize_name(confirmed.name) == normalize_name(label[0].name)
    )
    return label[:1] if is_first else ()


def format_confirmation(label: Sequence[Term]) -> str:
    """Return the value of the Category-Confirmed header for `label`."""
    return ", ".join(term.name for term in label) or NO_CATEGORY


def find_allowed_name(name: str, allowed_names: Sequence[str]) -> str | None:
    """Return the item of `allowed_names` that is the term `name`, or else differs in spacing."""
    key = get_term_key(name)
    letters = remove_separators(key)
    matches = [item for item in allowed_names if remove_separators(get_term_key(item)) == letters]
    return min(matches, key=lambda match: get_term_key(match) != key, default=None)


def _split_keys(names: str) -> set[str]:
    return set(map(get_term_key, names.split(",")))


def _normalize_term(term: Term) -> set[str]:
    return {normalize_name(term.name), normalize_name(term.slug)}


def _get_chosen_categories(post: Post, storage_directories: Set[str]) -> tuple[Term, ...]:
    if post.has_directory_category and (
        post.directory in storage_directories or _DATE_DIRECTORY.search(post.directory)
    ):
        return ()
    return () if post.category_origin == "default" else post.categories


def _find_storage_directories(published: Sequence[Post]) -> set[str]:
    """Return the directories that organize files and name no topic."""
    posts_by_directory: defaultdict[str, list[Post]] = defaultdict(list)
    for post in published:
        posts_by_directory[post.directory].append(post)
    # Translations of one post count as one.
    sizes = {
        directory: max(Counter(post.lang for post in posts).values())
        for directory, posts in posts_by_directory.items()
        if directory
    }
    bundle_count = sum(size == 1 for size in sizes.values())
    uses_bundles = bundle_count > len(sizes) / 2 and (
        bundle_count >= _MIN_BUNDLE_COUNT or bundle_count == len(sizes)
    )
    return {
        directory
        for directory, size in sizes.items()
        if (uses_bundles and size <= _MAX_BUNDLE_SIZE)
        or _DATE_DIRECTORY.search(directory)
        or _has_mostly_other_categories(directory, posts_by_directory[directory])
        or all(f"{other}/".startswith(f"{directory}/") for other in posts_by_directory)
    }


def _has_mostly_other_categories(directory: str, posts: Sequence[Post]) -> bool:
    name = normalize_name(directory.rpartition("/")[2])
    stated_counts = Counter(
        post.categories for post in posts if post.category_origin in ("header", "path")
    )
    other_count = sum(
        post_count
        for categories, post_count in stated_counts.items()
        if not any(name in _normalize_term(term) for term in categories)
    )
    return other_count > len(posts) / 2
