"""Serialize results as JSON. The keys are a public interface: never rename or remove one."""

import json
from collections.abc import Sequence
from typing import Any

from ..analysis.results import (
    Advice,
    Audit,
    CategoryReport,
    Evidence,
    PostResult,
    Suggestion,
    TagSuggestion,
)
from ..content.duplicates import NameUsage, TagReport
from ..model.metrics import Metrics

SCHEMA_VERSION = 1
_DECIMALS = 4


def format_json(data: dict[str, Any]) -> str:
    """Return ASCII, which any terminal encoding accepts. Indentation would be 5 times slower."""
    return json.dumps({"schema": SCHEMA_VERSION, **data}, allow_nan=False) + "\n"


def serialize_audit(audit: Audit) -> dict[str, Any]:
    tags = {"tags": serialize_tag_report(audit.tag_report)} if audit.tag_report.tag_count else {}
    return {**serialize_summary(audit), **tags, "posts": serialize_posts(audit)}


def serialize_posts(audit: Audit) -> list[dict[str, Any]]:
    posts = list(map(serialize_post, audit.posts))
    for post in posts:
        if suggestions := audit.tag_suggestions.get(post["path"]):
            post["tag_suggestions"] = serialize_tag_suggestions(
                [suggestion for suggestion in suggestions if suggestion.confident]
            )
    return posts


def serialize_summary(audit: Audit) -> dict[str, Any]:
    confusion = [
        {"category": stated, "predicted": predicted, "posts": post_count}
        for (stated, predicted), post_count in audit.confusion.items()
    ]
    return {
        "notice": audit.notice or None,
        "metrics": serialize_metrics(audit.metrics),
        "categories": list(map(_serialize_category, audit.categories)),
        "warnings": list(map(_serialize_warning, audit.warnings)),
        "confusion": confusion,
        "storage_folders": audit.storage_directories,
        "excluded": audit.excluded_count,
        "non_post_sections": audit.non_post_sections,
        "multilabel": audit.is_multilabel,
    }


def serialize_metrics(metrics: Metrics) -> dict[str, Any]:
    return {
        "accuracy": round_floats(metrics.accuracy),
        "balanced_accuracy": round_floats(metrics.balanced_accuracy),
        "balanced_accuracy_interval": round_floats(metrics.balanced_accuracy_interval),
        "macro_f1": round_floats(metrics.macro_f1),
        "majority_baseline": round_floats(metrics.majority_baseline),
        "chance": round_floats(metrics.chance),
        "posts_scored": metrics.posts_scored,
    }


def _serialize_category(category: CategoryReport) -> dict[str, Any]:
    return {
        "name": category.name,
        "posts": category.post_count,
        "recall": round_floats(category.recall),
        "precision": round_floats(category.precision),
        "catch_all": category.is_catch_all,
        "words": category.words,
        "parent": category.parent,
        "total_posts": category.total_post_count,
    }


def _serialize_warning(warning: Advice) -> dict[str, Any]:
    return {
        "kind": warning.kind,
        "categories": warning.categories,
        "message": warning.message,
        "merge": warning.merge,
        "guess": warning.is_guess,
        "posts": [post.path for post in warning.posts],
    }


def serialize_post(result: PostResult) -> dict[str, Any]:
    return {
        "path": result.post.path,
        "title": result.post.title,
        "status": result.post.status,
        "category": result.category,
        "categories": list(result.categories),
        "verdict": result.verdict.value,
        "suspicion": result.suspicion,
        "confident": result.confident,
        "uncertainty": result.uncertainty and result.uncertainty.value,
        "fits": result.fits,
        "suggestions": list(map(_serialize_suggestion, result.suggestions)),
        "suggested_categories": list(result.suggested_categories),
        "missing_categories": list(map(_serialize_suggestion, result.missing_categories)),
        "proposed_category": result.proposed_category,
        "flagged_category": result.flagged_category,
        "message": result.message,
    }


def _serialize_suggestion(suggestion: Suggestion) -> dict[str, Any]:
    return {"category": suggestion.category, "probability": suggestion.probability}


def serialize_evidence(evidence: Evidence | None) -> dict[str, Any]:
    """Weights are not rounded, so that they sum to the margin."""
    if evidence is None:
        return {"explanation": None, "similar": []}
    explanation = evidence.explanation
    return {
        "explanation": {
            "category": explanation.category,
            "rival": explanation.competing_category,
            "margin": explanation.margin,
            "fields": dict(explanation.fields),
            "words": dict(explanation.words_for + explanation.words_against),
            "rest": explanation.rest,
        },
        "similar": [
            {"path": post.path, "title": post.title, "category": category}
            for post, category in evidence.similar_posts
        ],
    }


def serialize_tag_suggestions(suggestions: Sequence[TagSuggestion]) -> list[dict[str, Any]]:
    return [
        {
            "tag": suggestion.tag,
            "probability": suggestion.probability,
            "confident": suggestion.confident,
            "why": suggestion.reason,
        }
        for suggestion in suggestions
    ]


def serialize_tag_report(report: TagReport) -> dict[str, Any]:
    duplicates = [
        {
            "kept": _serialize_spelling(group.canonical),
            "others": list(map(_serialize_spelling, group.variants)),
            "kind": group.kind.value,
            "certain": group.kind.is_certain,
            "posts": [post.path for post in group.posts],
        }
        for group in report.duplicates
    ]
    return {"tags": report.tag_count, "used_once": report.single_use_count, "twins": duplicates}


def _serialize_spelling(spelling: NameUsage) -> dict[str, Any]:
    return {"name": spelling.name, "posts": spelling.post_count}


def round_floats(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: round_floats(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return list(map(round_floats, value))
    return round(value, _DECIMALS) if isinstance(value, float) else value
