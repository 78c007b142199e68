"""Rare categories that are typos of established ones."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from ..content.labels import is_confirmed
from ..content.names import (
    DistinctNames,
    are_declared_distinct,
    get_name_variants,
    has_stray_punctuation,
    is_stem_substitution,
    is_typo,
)
from ..content.taxonomy import Term
from .mentions import find_mentions
from .predictions import predict_posts
from .training import MIN_ESTABLISHED_POSTS, TrainingSet

# A typo is often copied to the next few posts. A name with more posts is intentional.
_MAX_TYPO_POSTS = 5


class TypoDetector:
    def __init__(self, training: TrainingSet, distinct: DistinctNames) -> None:
        self._training, self._distinct = training, distinct
        self._posts, self._assignments = training.site.posts, training.assignments
        self._published_corrections: dict[Term, str | None] = {}

    @cached_property
    def misspelled_classes(self) -> list[int]:
        """The classes that are typos, which must not be suggested to other posts."""
        classes = self._training.class_indices.items()
        return [index for category, index in classes if self._correct_published(category)]

    def find_correction(self, post_index: int, category: Term) -> str | None:
        """Return the name that `category`, one of the post's labels, is a typo of."""
        if category.key in self._assignments.catch_all_keys:
            return None
        if is_confirmed(self._posts[post_index], [category]):
            return None
        if category in self._published_posts:
            return self._correct_published(category)
        return self._correct(category, [post_index])

    @cached_property
    def _published_posts(self) -> dict[Term, list[int]]:
        post_indices = defaultdict(list)
        for post_index, labels in enumerate(self._assignments.labels):
            if self._posts[post_index].status == "published":
                for category in labels:
                    post_indices[category].append(post_index)
        return post_indices

    @cached_property
    def _established_sizes(self) -> dict[str, int]:
        """The post count of each category that can be a correction, largest first."""
        training = self._training
        return {
            training.categories[index].name: size
            for index, size in training.class_sizes.most_common()
            if size >= MIN_ESTABLISHED_POSTS and training.is_allowed(training.categories[index])
        }

    def _correct_published(self, category: Term) -> str | None:
        if category not in self._published_corrections:
            correction = self._correct(category, self._published_posts[category])
            self._published_corrections[category] = correction
        return self._published_corrections[category]

    def _correct(self, category: Term, post_indices: Sequence[int]) -> str | None:
        posts = [self._posts[index] for index in post_indices]
        use_count = len({post.translation_id or post.path for post in posts})
        if use_count > _MAX_TYPO_POSTS or self._training.is_listed(category):
            return None
        if any(is_confirmed(post, [category]) for post in posts):
            return None
        for intended, size in self._established_sizes.items():
            if (
                size > 2 * use_count
                and is_typo(category.name, intended)
                and not are_declared_distinct(category.name, intended, self._distinct)
                and self._is_unintended(category, intended, post_indices, use_count)
            ):
                return intended
        return None

    def _is_unintended(
        self, category: Term, intended: str, post_indices: Sequence[int], use_count: int
    ) -> bool:
        """The subject of the posts matters only if the name could be a real word."""
        typed = category.name
        if has_stray_punctuation(typed, intended):
            return True
        if get_name_variants(typed) & get_name_variants(intended):
            return use_count == 1 and self._is_predicted(category, intended, post_indices)
        mentions = find_mentions(self._training.site.corpus, typed)
        if mentions[list(post_indices)].any():
            return False
        is_real_word = mentions[self._training.post_indices].any()
        if is_real_word or is_stem_substitution(typed, intended):
            return self._is_predicted(category, intended, post_indices)
        return True

    def _is_predicted(self, category: Term, intended: str, post_indices: Sequence[int]) -> bool:
        """Return whether most of the posts are predicted as `intended` without `category`."""
        own_class = self._training.class_indices.get(category)
        excluded_classes = [] if own_class is None else [own_class]
        predictions = predict_posts(self._training, post_indices, excluded_classes)
        match_count = sum(
            prediction.matches_any_category and prediction.top_category == intended
            for prediction in predictions
        )
        return 2 * match_count > len(post_indices)
