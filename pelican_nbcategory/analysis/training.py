"""The training set of a site: its rows, its classes, and the rows held out for each post."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence
from functools import cache, cached_property, partial
from itertools import chain

import numpy as np

from ..content.labels import LabelAssignments, find_allowed_name
from ..content.posts import Post, Site
from ..content.taxonomy import Term
from ..content.translations import TranslationIndex
from ..errors import UserError
from ..model.classifier import CalibratedClassifier
from ..model.coefficients import COEFFICIENTS
from ..model.predictions import Predictions
from ..model.priors import SampleMetadata
from ..model.scorers import FeatureSchema, SampleBatch
from ..model.sparse import BoolArray, Corpus, CsrMatrix, IntArray
from ..text.fields import FIELD_NAMES, FIELD_REGISTRY
from ..text.tokenizer import normalize_text, tokenize_text

MAX_CATEGORIES = 500
# With fewer other posts, the model knows a category too poorly to contradict its author.
MIN_ESTABLISHED_POSTS = 3
_MIN_TRAINING_POSTS = 10
_MIN_LANGUAGE_POSTS = 3
# A category is shared with the main language if this fraction of its posts is in that language.
_MIN_SHARED_FRACTION = 0.2


class TrainingSet:
    """The published posts that have text and a category other than a catch-all.

    A post index refers to `site.posts`, a row to `post_indices`, and a class to `categories`.
    """

    def __init__(
        self, site: Site, assignments: LabelAssignments, allowed_names: Sequence[str] | None
    ) -> None:
        self.site, self.assignments = site, assignments
        self.schema = FeatureSchema(FIELD_REGISTRY)
        self.coefficients = COEFFICIENTS  # Cross-validation assigns others before using `model`.
        self._has_allowed_list = allowed_names is not None
        self._find_allowed_name = cache(
            partial(find_allowed_name, allowed_names=allowed_names or ())
        )
        labels_by_post = {
            post_index: labels
            for post_index, (post, labels) in enumerate(
                zip(site.posts, assignments.labels, strict=True)
            )
            if post.status == "published"
            and not post.is_blank
            and labels
            and labels[0].key not in assignments.catch_all_keys
        }
        self.categories = _select_categories(Counter(chain.from_iterable(labels_by_post.values())))
        self.class_indices = {category: index for index, category in enumerate(self.categories)}
        self.post_indices: list[int] = []
        self._row_classes: list[list[int]] = []
        find_classes = cache(self._find_classes)
        for post_index, labels in labels_by_post.items():
            if classes := find_classes(labels):
                self.post_indices.append(post_index)
                self._row_classes.append(classes)
        self.row_by_post = {post_index: row for row, post_index in enumerate(self.post_indices)}
        self.label_matrix = CsrMatrix.from_lists(self._row_classes)
        self.class_sizes = Counter(chain.from_iterable(self._row_classes))
        self._translations = TranslationIndex(site.posts, self.post_indices)

    @cached_property
    def model(self) -> CalibratedClassifier:
        names = [tokenize_text(normalize_text(category.name)) for category in self.categories]
        samples = self.build_samples(self.post_indices)
        return CalibratedClassifier(
            samples, self.label_matrix, names, FIELD_REGISTRY, self.coefficients
        )

    @cached_property
    def insufficient_data_reason(self) -> str:
        """Why the training set is too small to audit with, or "" if it is large enough."""
        if len(self.post_indices) < _MIN_TRAINING_POSTS:
            return (
                f"too few posts to learn from: it takes {_MIN_TRAINING_POSTS} published ones "
                f"with text and a category, and the site has {len(self.post_indices)}"
            )
        if sum(size >= 2 for size in self.class_sizes.values()) < 2:
            return "nothing to tell apart: it takes two categories with two posts each"
        return ""

    def build_samples(self, post_indices: Sequence[int]) -> SampleBatch:
        corpus = self.site.corpus  # It may also have the baseline's fields.
        fields = {name: corpus.fields[name] for name in FIELD_NAMES}
        return SampleBatch(
            Corpus(corpus.vocabulary, fields).take_rows(post_indices),
            list(map(self.get_held_out_rows, post_indices)),
            [_get_metadata(self.site.posts[post_index]) for post_index in post_indices],
        )

    def predict(self, post_indices: Sequence[int]) -> Predictions:
        """Score training rows in batches of their own, so a draft cannot affect their rounding."""
        trained = [index for index in post_indices if index in self.row_by_post]
        untrained = [index for index in post_indices if index not in self.row_by_post]
        parts = [
            self.model.predict_leave_one_out([self.row_by_post[index] for index in trained]),
            self.model.predict(self.build_samples(untrained)),
        ]
        positions = {
            post_index: position for position, post_index in enumerate(trained + untrained)
        }
        order = np.array([positions[post_index] for post_index in post_indices], np.intp)
        return Predictions.concatenate(parts).take_rows(order)

    def is_listed(self, category: Term) -> bool:
        """Whether NBCATEGORY_ALLOWED is set and contains `category`."""
        return self._find_allowed_name(category.name) is not None

    def is_allowed(self, category: Term) -> bool:
        return not self._has_allowed_list or self.is_listed(category)

    def get_held_out_rows(self, post_index: int) -> list[int]:
        """Return the training rows of a post and of its translations."""
        return [self.row_by_post[i] for i in self._translations.get_held_out_posts(post_index)]

    def is_testable(self, post_index: int) -> bool:
        """Whether a post is trained on, and a class of it remains when it is held out."""
        held_out = [c for row in self.get_held_out_rows(post_index) for c in self._row_classes[row]]
        return any(
            self.class_sizes[class_index] > held_out.count(class_index)
            for class_index in self._get_trained_classes(post_index)
        )

    def count_same_language_posts(self, post_index: int, class_index: int) -> int:
        """Return the number of other rows of a class that are in this post's language."""
        sizes = self._class_sizes_by_language.get(self.site.posts[post_index].lang)
        count = 0 if sizes is None else int(sizes[class_index])
        return count - (class_index in self._get_trained_classes(post_index))

    def get_label_mask(self, post_indices: Sequence[int]) -> BoolArray:
        """Return (posts, classes): the categories that each post states, trained on or not."""
        classes = [self._find_classes(self.assignments.labels[index]) for index in post_indices]
        return CsrMatrix.from_lists(classes).to_dense(len(self.categories)) > 0

    def get_candidate_mask(self, post_indices: Sequence[int]) -> BoolArray:
        """Return (posts, classes): all true, unless the languages use separate categories."""
        mask = np.ones((len(post_indices), len(self.categories)), bool)
        if not self._has_separate_languages:
            return mask
        for position, post_index in enumerate(post_indices):
            sizes = self._class_sizes_by_language.get(self.site.posts[post_index].lang)
            if sizes is not None:
                sizes = sizes.copy()
                sizes[self._get_trained_classes(post_index)] -= 1
                if sizes.sum() >= _MIN_LANGUAGE_POSTS:
                    mask[position] = sizes > 0
        return mask

    def _find_classes(self, categories: Sequence[Term]) -> list[int]:
        known_categories = filter(self.class_indices.__contains__, dict.fromkeys(categories))
        return [self.class_indices[category] for category in known_categories]

    def _get_trained_classes(self, post_index: int) -> list[int]:
        row = self.row_by_post.get(post_index)
        return [] if row is None else self._row_classes[row]

    @cached_property
    def _class_sizes_by_language(self) -> dict[str, IntArray]:
        classes_by_language: defaultdict[str, list[int]] = defaultdict(list)
        for post_index, classes in zip(self.post_indices, self._row_classes, strict=True):
            classes_by_language[self.site.posts[post_index].lang] += classes
        return {
            language: np.bincount(classes, minlength=len(self.categories))
            for language, classes in sorted(classes_by_language.items())
        }

    @cached_property
    def _has_separate_languages(self) -> bool:
        """Whether most labels outside the main language are in classes that it seldom uses."""
        main_sizes = max(self._class_sizes_by_language.values(), key=lambda sizes: int(sizes.sum()))
        total_sizes = self.label_matrix.sum_columns(len(self.categories))
        other_sizes = total_sizes - main_sizes
        separate_count = other_sizes[main_sizes < _MIN_SHARED_FRACTION * total_sizes].sum()
        return bool(
            separate_count >= _MIN_LANGUAGE_POSTS and separate_count > other_sizes.sum() / 2
        )


def _get_metadata(post: Post) -> SampleMetadata:
    """An undated draft counts as the newest post."""
    date = math.inf if post.date is None and post.status == "draft" else post.date
    return SampleMetadata(date, normalize_text(post.authors[0]) if post.authors else "")


def _select_categories(sizes: Counter[Term]) -> list[Term]:
    """Above `MAX_CATEGORIES`, drop the one-post categories, whose posts cannot be audited."""
    categories = [term for term, size in sizes.items() if size > 1 or len(sizes) <= MAX_CATEGORIES]
    if len(categories) > MAX_CATEGORIES:
        raise UserError(
            f"The site has {len(categories)} categories of two posts or more, and the limit is "
            f"{MAX_CATEGORIES}. Leave some out with NBCATEGORY_EXCLUDE"
        )
    return sorted(categories, key=lambda category: category.key)
