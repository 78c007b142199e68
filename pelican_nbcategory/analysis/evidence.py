"""The evidence for a verdict: word contributions and similar posts."""

from collections import defaultdict
from collections.abc import Callable, Container, Mapping, Sequence
from functools import partial

from ..content.posts import Post, Site
from ..model.classifier import CalibratedClassifier
from ..model.explanation import (
    Contributions,
    compute_contributions,
    get_discriminative_terms,
    get_document_frequency,
)
from ..text.fields import get_display_word
from ..text.keywords import aggregate_keyword_scores
from .results import Contribution, Evidence, Explanation, PostResult, SimilarPost
from .training import TrainingSet
lazy from .verdicts import PostAuditor

_MAX_WORDS = 8
_MAX_SIMILAR_POSTS = 3
_KEYWORD_CANDIDATE_COUNT = 40
_SAMPLED_POST_COUNT = 6
_MIN_WEIGHT = 0.005


def build_evidence(auditor: PostAuditor, results: Mapping[int, PostResult]) -> dict[str, Evidence]:
    """Return evidence by post path, for the `results` that have two competing categories."""
    site, training = auditor.site, auditor.training
    class_indices = {category.name: index for category, index in training.class_indices.items()}
    name_pairs = {
        post_index: names
        for post_index, result in results.items()
        if (names := _get_competing_categories(result, class_indices))
    }
    if not name_pairs:
        return {}
    post_indices = list(name_pairs)
    all_contributions = compute_contributions(
        training.model,
        training.build_samples(post_indices),
        [(class_indices[first], class_indices[second]) for first, second in name_pairs.values()],
    )
    all_related = auditor.related_index.find_related(post_indices, _MAX_SIMILAR_POSTS)
    evidence = {}
    for post_index, contributions, related in zip(
        post_indices, all_contributions, all_related, strict=True
    ):
        post = site.posts[post_index]
        read_source = partial(site.read_source_text, post)
        evidence[post.path] = Evidence(
            build_explanation(training.model, *name_pairs[post_index], contributions, read_source),
            tuple(_create_similar_post(auditor, item.post_index) for item in related),
        )
    return evidence


def build_explanation(
    model: CalibratedClassifier,
    category: str,
    competing_category: str,
    parts: Contributions,
    read_source: Callable[[], str],
) -> Explanation:
    words = _compute_word_contributions(model, parts.by_term, read_source)
    words_for = tuple(word for word in words if word.weight > _MIN_WEIGHT)[:_MAX_WORDS]
    words_against = tuple(word for word in words if word.weight < -_MIN_WEIGHT)[:_MAX_WORDS]
    rest = parts.margin - sum(word.weight for word in words_for + words_against)
    fields = tuple(map(Contribution._make, parts.by_field.items()))
    return Explanation(
        category, competing_category, parts.margin, fields, words_for, words_against, rest
    )


def get_category_keywords(training: TrainingSet) -> dict[str, tuple[str, ...]]:
    """Return the most discriminative words of each category, by category name."""
    members, labels = defaultdict(list), training.label_matrix
    for row, class_index in zip(labels.row_indices.tolist(), labels.indices.tolist(), strict=True):
        members[class_index].append(training.site.posts[training.post_indices[row]])
    keywords = {}
    all_terms = get_discriminative_terms(training.model, _KEYWORD_CANDIDATE_COUNT)
    for category, class_index in training.class_indices.items():
        read_source = partial(_read_sample_text, training.site, members[class_index])
        words = _compute_word_contributions(training.model, all_terms[class_index], read_source)
        keywords[category.name] = tuple(word.name for word in words[:_MAX_WORDS])
    return keywords


def _create_similar_post(auditor: PostAuditor, post_index: int) -> SimilarPost:
    labels = auditor.assignments.labels[post_index]
    return SimilarPost(auditor.site.posts[post_index], labels[0].name if labels else None)


def _read_sample_text(site: Site, posts: Sequence[Post]) -> str:
    sample = posts[:: max(len(posts) // _SAMPLED_POST_COUNT, 1)]
    return "\n".join(map(site.read_source_text, sample))


def _get_competing_categories(
    result: PostResult, class_names: Container[str]
) -> tuple[str, str] | None:
    """Return the best suggestion, and the best category on the other side of the verdict."""
    if not result.suggestions:
        return None
    best, *others = (suggestion.category for suggestion in result.suggestions)
    stated = [name for name in result.categories if name in class_names]
    if best in stated:
        others.sort(key=stated.__contains__)
    elif result.suspicion is not None:
        others = stated
    return (best, others[0]) if others else None


def _compute_word_contributions(
    model: CalibratedClassifier, by_term: Mapping[str, float], read_source: Callable[[], str]
) -> list[Contribution]:
    """Aggregate term scores into words, sorted by descending absolute weight."""
    by_word: defaultdict[str, float] = defaultdict(float)
    for term, weight in by_term.items():
        if word := get_display_word(term):
            by_word[word] += weight
    for tag in sorted(word for word in by_word if " " in word or "-" in word):
        parts = tag.replace("-", " ").split()
        by_word[tag] += sum(by_word.pop(part, 0) for part in parts)
    keyword_scores = aggregate_keyword_scores(
        by_word, read_source, partial(get_document_frequency, model)
    )
    words = map(Contribution._make, keyword_scores.items())
    return sorted(words, key=lambda word: (-round(abs(word.weight), 9), word.name))
