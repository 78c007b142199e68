"""Audit a whole site: verdicts, metrics, advice and evidence."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from ..model.metrics import ConfusionMatrix, Metrics
from ..verdict import Verdict
from .advice import collect_advice
from .category_reports import build_category_reports
from .discovery import assign_proposals, propose_for_uncategorized_posts
from .evidence import build_evidence
from .merges import build_tag_report
from .results import (
    MAX_EXPLAINED_POSTS,
    Audit,
    CategoryProposal,
    CategoryReport,
    PostResult,
    TagSuggestion,
)
from .tag_suggestions import TagSuggester
from .verdicts import PostAuditor


def run_audit(auditor: PostAuditor, groups: Sequence[CategoryProposal] | None = None) -> Audit:
    """Audit all posts. If `groups` is given, its pending members replace a new discovery run."""
    results = auditor.audit_posts(range(len(auditor.site.posts)))
    if groups is None:
        proposals = propose_for_uncategorized_posts(auditor)
    else:
        proposals = _filter_pending_groups(groups, results)
    results = assign_proposals(results, proposals)
    return replace(
        summarize_results(auditor, results, proposals),
        evidence=build_evidence(auditor, _select_results_to_explain(results)),
        tag_report=build_tag_report(auditor),
        tag_suggestions=_suggest_draft_tags(auditor),
    )


def summarize_results(
    auditor: PostAuditor, results: Sequence[PostResult], groups: tuple[CategoryProposal, ...] = ()
) -> Audit:
    """Return an audit with metrics and advice only. `results` has one item for every post."""
    site, confusion = auditor.site, build_confusion_matrix(results)
    categories = build_category_reports(auditor, results)
    return Audit(
        site_name=site.name,
        posts=tuple(results),
        evidence={},
        metrics=_compute_metrics(results, confusion, categories),
        confusion={
            (stated, predicted): post_count
            for (stated, predicted), post_count in sorted(confusion.counts.items())
            if predicted is not None
        },
        categories=tuple(categories),
        warnings=tuple(collect_advice(auditor, results, categories, confusion, groups)),
        notice=auditor.notice,
        storage_directories=auditor.assignments.storage_directories,
        excluded_count=site.excluded_count,
        generator=site.generator_name,
        is_unlabeled=site.has_categories and not auditor.has_labels,
        is_multilabel=auditor.is_multilabel,
        non_post_sections=dict(sorted(site.non_post_sections.items())),
        groups=groups,
    )


def build_confusion_matrix(results: Sequence[PostResult]) -> ConfusionMatrix:
    """Count each scored post once, under its first category. Any stated category is a hit."""
    return ConfusionMatrix(
        (result.category, result.predicted_category)
        for result in results
        if result.category and result.predicted_category
    )


def _compute_metrics(
    results: Sequence[PostResult], confusion: ConfusionMatrix, categories: Sequence[CategoryReport]
) -> Metrics:
    """Any stated category is a hit for the classifier, so it is one for the baseline too."""
    metrics = confusion.metrics
    if not metrics.posts_scored:
        return metrics
    post_counts = Counter(
        name for result in results if result.predicted_category for name in result.categories
    )
    max_count = max(post_counts[report.name] for report in categories if not report.is_catch_all)
    return replace(metrics, majority_baseline=max_count / metrics.posts_scored)


def _filter_pending_groups(
    groups: Sequence[CategoryProposal], results: Sequence[PostResult]
) -> tuple[CategoryProposal, ...]:
    """Keep the groups in which most posts still need a category, reduced to those posts."""
    pending = {result.post.path: result.post for result in results if result.needs_category}
    pending_groups = []
    for group in groups:
        members = tuple(pending[post.path] for post in group.posts if post.path in pending)
        if len(members) * 2 > len(group.posts):
            pending_groups.append(group._replace(posts=members))
    return tuple(pending_groups)


def _suggest_draft_tags(auditor: PostAuditor) -> dict[str, tuple[TagSuggestion, ...]]:
    posts = auditor.site.posts
    drafts = [post_index for post_index, post in enumerate(posts) if post.status == "draft"]
    suggestions = TagSuggester(auditor.site, auditor.settings.distinct).suggest_tags(drafts)
    return {
        posts[post_index].path: tags
        for post_index, tags in zip(drafts, suggestions, strict=True)
        if tags
    }


def _select_results_to_explain(results: Sequence[PostResult]) -> dict[int, PostResult]:
    """Limits apply per status, so that a draft cannot affect the published page."""
    queues = defaultdict(list)
    for post_index, result in enumerate(results):
        verdict, priority = result.verdict, result.suspicion or 0
        if result.needs_category and verdict is not Verdict.UNLISTED:
            # A confident suggestion for a published post needs no review.
            if not result.best_category or (result.confident and not result.is_draft):
                continue
            verdict, priority = Verdict.MISSING, result.suggestions[0].probability
        if verdict in MAX_EXPLAINED_POSTS:
            queues[result.post.status, verdict].append((-priority, result.post.path, post_index))
    return {
        post_index: results[post_index]
        for (_, verdict), queue in queues.items()
        for *_, post_index in sorted(queue)[: MAX_EXPLAINED_POSTS[verdict]]
    }
