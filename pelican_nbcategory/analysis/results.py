"""The immutable results of an audit, which every report format is rendered from."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from ..content.duplicates import TagReport
from ..content.posts import Post
from ..model.metrics import Metrics
from ..model.uncertainty import Uncertainty
from ..text.fields import FIELD_REGISTRY
from ..text.formatting import format_count
from ..verdict import FINDING_VERDICTS, Verdict

# The number of posts per verdict for which the audit collects evidence.
MAX_EXPLAINED_POSTS = {
    Verdict.MISMATCH: 80,
    Verdict.UNLISTED: 30,
    Verdict.MISSING: 60,
    Verdict.DOUBT: 30,
}
# The display label of each name in `Explanation.fields`.
FIELD_LABELS = {entry.name: entry.label for entry in FIELD_REGISTRY} | {
    "name": "the category's own name",
    "neighbours": "the most similar posts",
    "date": "the date",
    "author": "the author",
    "size": "the categories' sizes",
}
_MIN_DISPLAYED_PROBABILITY = 0.15
_MIN_DISPLAYED_TAG_PROBABILITY = 0.1
_MIN_RELATIVE_WORD_WEIGHT = 0.1
# A metadata field is listed with the words if its weight reaches both minimums.
_METADATA_FIELDS = ("date", "author")
_MIN_METADATA_MARGIN_FRACTION = 0.5
_MIN_METADATA_WEIGHT = 0.1
_VERDICT_RANKS = {verdict: rank for rank, verdict in enumerate(Verdict)}


class Suggestion(NamedTuple):
    category: str
    probability: float


class TagSuggestion(NamedTuple):
    tag: str
    probability: float
    confident: bool  # safe to add without review
    reason: str


class RankedTerm(NamedTuple):
    """A category or tag, with its probability for one post."""

    name: str
    probability: float
    post_count: int


class CategoryError(NamedTuple):
    """A stated category whose name is misspelt or unlisted."""

    category: str
    verdict: Verdict
    message: str
    replacement: str | None  # the category that it is a typo of


def filter_displayable_suggestions(
    suggestions: tuple[Suggestion, ...], fits: bool
) -> tuple[Suggestion, ...]:
    """Drop improbable `suggestions`, or all of them if the post `fits` no category."""
    if not fits:
        return ()
    return tuple(item for item in suggestions if item.probability >= _MIN_DISPLAYED_PROBABILITY)


def filter_displayable_tags(suggestions: Sequence[TagSuggestion]) -> list[TagSuggestion]:
    return [item for item in suggestions if item.probability >= _MIN_DISPLAYED_TAG_PROBABILITY]


class PostResult(NamedTuple):
    post: Post
    verdict: Verdict
    message: str
    categories: tuple[str, ...] = ()
    flagged_category: str | None = None  # the item of `categories` that the verdict refers to
    category_errors: tuple[CategoryError, ...] = ()
    suspicion: float | None = None
    suggestions: tuple[Suggestion, ...] = ()
    confident: bool = False
    uncertainty: Uncertainty | None = None  # why the classifier is not `confident`
    fits: bool = True  # False if the post resembles no category
    needs_category: bool = False
    suggested_categories: tuple[str, ...] = ()  # the predicted label set, if `needs_category`
    confident_count: int = 1  # the length of `confident_categories`, if `confident`
    missing_categories: tuple[Suggestion, ...] = ()  # probable categories that are not stated
    proposed_category: str | None = None  # the name of its group in `Audit.groups`
    predicted_category: str | None = None  # None if the post is not counted in the metrics
    predicted_categories: tuple[str, ...] = ()  # the same for per-category precision and recall
    repeats_notice: bool = False  # whether `message` equals `Audit.notice`
    has_catch_all_category: bool = False

    @property
    def category(self) -> str | None:
        return self.categories[0] if self.categories else None

    @property
    def is_draft(self) -> bool:
        return self.post.status == "draft"

    @property
    def is_finding(self) -> bool:
        return self.verdict in FINDING_VERDICTS and not self.is_draft

    @property
    def is_safe_to_apply(self) -> bool:
        """Whether `best_category` can be written without review.

        `unjudged` is excluded because the only post of a new category always resembles another.
        """
        if self.verdict in (Verdict.UNJUDGED, Verdict.OK, Verdict.CONFIRMED):
            return False
        if not self.confident or self.best_category is None:
            return False
        return self.verdict is Verdict.MISSPELT or self.best_category not in self.categories

    @property
    def confident_categories(self) -> tuple[str, ...]:
        """The categories to write without review, replacing `flagged_category` if there is one."""
        if not self.confident or self.best_category is None:
            return ()
        return self.suggested_categories[: self.confident_count] or (self.best_category,)

    @property
    def uncertainty_reason(self) -> str:
        """Why the first suggestion is not confident, as a clause, or ""."""
        if self.proposed_category:
            return f"nbcategory discover proposes {self.proposed_category} for it"
        return self.uncertainty.description if self.uncertainty else ""

    @property
    def best_category(self) -> str | None:
        displayed = self.displayed_suggestions
        return displayed[0].category if displayed else None

    @property
    def displayed_suggestions(self) -> tuple[Suggestion, ...]:
        return filter_displayable_suggestions(self.suggestions, self.fits)

    @property
    def sort_key(self) -> tuple[bool, int, float, str]:
        """Order by severity of verdict, then by descending suspicion, with drafts last."""
        return self.is_draft, _VERDICT_RANKS[self.verdict], -(self.suspicion or 0), self.post.path


class Contribution(NamedTuple):
    """A word's or field's part of a margin. A positive weight favors `Explanation.category`."""

    name: str
    weight: float


class Explanation(NamedTuple):
    """Why `category` outranks `competing_category`.

    The weights of `fields` sum to `margin`. So do `words_for`, `words_against` and `rest`.
    """

    category: str
    competing_category: str
    margin: float
    fields: tuple[Contribution, ...]
    words_for: tuple[Contribution, ...]
    words_against: tuple[Contribution, ...]
    rest: float

    @property
    def reasons_by_category(self) -> list[tuple[str, list[str]]]:
        """Each of the two categories with the words and metadata that support it significantly."""
        all_words = self.words_for + self.words_against
        max_weight = max((abs(word.weight) for word in all_words), default=0)
        min_weight = _MIN_RELATIVE_WORD_WEIGHT * max_weight
        supporting = [word.name for word in self.words_for if abs(word.weight) >= min_weight]
        opposing = [word.name for word in self.words_against if abs(word.weight) >= min_weight]
        min_field_weight = max(_MIN_METADATA_MARGIN_FRACTION * self.margin, _MIN_METADATA_WEIGHT)
        metadata = [
            f"(its {name})"
            for name, weight in self.fields
            if name in _METADATA_FIELDS and weight >= min_field_weight
        ]
        return [(self.category, metadata + supporting), (self.competing_category, opposing)]


class SimilarPost(NamedTuple):
    post: Post
    category: str | None  # its first


class Evidence(NamedTuple):
    explanation: Explanation
    similar_posts: tuple[SimilarPost, ...]


class CategoryProposal(NamedTuple):
    name: str
    source_category: str | None  # None if the posts have no category or a catch-all
    words: tuple[str, ...]
    posts: tuple[Post, ...]  # the most typical first
    recall: float | None  # leave-one-out; None if there would be no other category


@dataclass(frozen=True)
class CategoryReport:
    name: str
    post_count: int  # published posts that state this category
    total_post_count: int  # the same, including its descendants
    recall: float | None
    precision: float | None
    is_catch_all: bool
    words: tuple[str, ...]
    parent: str | None = None
    depth: int = 0


@dataclass(frozen=True)
class Advice:
    kind: str
    categories: tuple[str, ...]
    message: str
    merge: tuple[str, ...] = ()  # the source names, then the target name
    is_guess: bool = False  # whether `merge` rests on a heuristic, so that it needs review
    posts: tuple[Post, ...] = ()  # the posts that a guessed merge would change


@dataclass(frozen=True)
class Audit:
    site_name: str
    posts: tuple[PostResult, ...]
    evidence: dict[str, Evidence]  # by path; limited by MAX_EXPLAINED_POSTS
    metrics: Metrics
    confusion: dict[tuple[str, str], int]  # post count by (stated, predicted) category
    categories: tuple[CategoryReport, ...]  # largest first, each followed by its descendants
    warnings: tuple[Advice, ...]
    notice: str  # why no post on the site can be a mismatch, or ""
    storage_directories: tuple[str, ...]
    excluded_count: int
    generator: str  # empty for a plain directory
    is_unlabeled: bool  # no published post has a category other than a catch-all
    is_multilabel: bool = False  # the site habitually gives a post several categories
    non_post_sections: dict[str, int] = field(default_factory=dict)  # page count by section
    groups: tuple[CategoryProposal, ...] = ()  # among the posts that need a category
    tag_report: TagReport = field(default_factory=TagReport)
    tag_suggestions: dict[str, tuple[TagSuggestion, ...]] = field(default_factory=dict)  # by path

    @property
    def findings(self) -> list[PostResult]:
        findings = (result for result in self.posts if result.is_finding)
        return sorted(findings, key=lambda result: result.sort_key)

    @property
    def drafts(self) -> list[PostResult]:
        return [result for result in self.posts if result.is_draft]

    @property
    def non_post_notice(self) -> str:
        """Which sections were left out as holding no posts, and how to include one, or ""."""
        if not self.non_post_sections:
            return ""
        sections = ", ".join(
            f"{name or 'the top level'} ({format_count(page_count, 'page')})"
            for name, page_count in self.non_post_sections.items()
        )
        return (
            f"Left out, because no page there has a category: {sections}. "
            "To audit a section, list it in mainSections."
        )

    @property
    def confusion_axis(self) -> list[CategoryReport]:
        """The categories that have a row or a column in `confusion`."""
        names = {name for pair in self.confusion for name in pair}
        return [category for category in self.categories if category.name in names]

    def filter_by_verdict(self, *verdicts: Verdict) -> list[PostResult]:
        """Return the results with one of `verdicts`, without drafts, by descending suspicion."""
        matches = (
            result for result in self.posts if result.verdict in verdicts and not result.is_draft
        )
        return sorted(matches, key=lambda result: (-(result.suspicion or 0), result.post.path))

    def filter_published(self) -> Audit:
        """Return a copy that is safe to publish. The metrics depend on published posts only."""
        posts = tuple(result for result in self.posts if result.post.status == "published")
        return replace(
            self,
            posts=posts,
            storage_directories=(),
            excluded_count=0,
            non_post_sections={},
            tag_suggestions={},
        )
