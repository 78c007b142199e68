"""An `Evaluation` as terminal text and as JSON."""

from collections.abc import Sequence
from typing import Any

from ..analysis.evaluation import (
    Evaluation,
    EvaluationResult,
    MetricRange,
    SplitResult,
)
from ..analysis.results import Audit
from ..text.formatting import format_percent
from . import json_output, messages
from .terminal import Terminal, print_metrics

_MAX_MATRIX_COLUMNS = 20


def serialize_evaluation(evaluation: Evaluation) -> dict[str, Any]:
    return {
        **json_output.serialize_summary(evaluation.audit),
        "leave_one_out": list(map(_serialize_result, evaluation.leave_one_out)),
        "split_count": evaluation.split_count,
        "splits": list(map(_serialize_splits, evaluation.splits)),
        "alphas": list(map(_serialize_result, evaluation.alphas)),
        "variants": list(map(_serialize_result, evaluation.variants)),
        "merged": list(map(_serialize_result, evaluation.merged)),
        "textbook_recall": json_output.round_floats(evaluation.baseline_recall),
    }


def _serialize_result(result: EvaluationResult) -> dict[str, Any]:
    return {
        "name": result.name,
        "metrics": json_output.serialize_metrics(result.metrics),
        "all_classes_zero": result.unpredicted_count,
    }


def _serialize_splits(splits: SplitResult) -> dict[str, Any]:
    return {
        "name": splits.name,
        "accuracy": _serialize_range(splits.accuracy),
        "balanced_accuracy": _serialize_range(splits.balanced_accuracy),
    }


def _serialize_range(scores: MetricRange) -> Any:
    return json_output.round_floats({"mean": scores.mean, "low": scores.low, "high": scores.high})


def print_evaluation(terminal: Terminal, evaluation: Evaluation, merged_names: str) -> None:
    audit = evaluation.audit
    terminal.print_line((messages.format_summary(audit), "bold"))
    if not (baseline := evaluation.sample_baseline):
        return
    print_metrics(terminal, audit.metrics)
    _print_results(terminal, "Leave-one-out, beside textbook naive Bayes", evaluation.leave_one_out)
    terminal.print_heading(
        f"{evaluation.split_count} stratified 70/30 splits: mean (lowest to highest)"
    )
    splits = (
        (s.name, _format_range(s.accuracy), _format_range(s.balanced_accuracy))
        for s in evaluation.splits
    )
    terminal.print_table(("model", "accuracy", "balanced"), splits)

    terminal.print_heading("Recall by category")
    recalls = (
        (
            c.name,
            f"{c.post_count:,}",
            format_percent(c.recall),
            format_percent(evaluation.baseline_recall[c.name]),
        )
        for c in audit.categories
    )
    terminal.print_table(("category", "posts", "nbcategory", "textbook"), recalls)
    _print_confusion(terminal, audit)
    terminal.print_heading("Most informative words")
    words = ((c.name, ", ".join(c.words)) for c in audit.categories if c.words)
    terminal.print_table(("category", "words"), words, left_aligned_count=2)

    sample_size, note = baseline.metrics.posts_scored, ""
    if sample_size < audit.metrics.posts_scored:
        note = f", on a sample of {sample_size:,} posts"
    _print_results(terminal, f"The textbook model's smoothing{note}", evaluation.alphas)
    _print_results(
        terminal, f"The textbook model's variants{note}", (baseline, *evaluation.variants)
    )
    if evaluation.merged:
        _print_results(terminal, f"If {merged_names} were one category", evaluation.merged)
        terminal.print_line(
            "  Any merge raises these figures, so a gain alone is no reason to merge."
        )


def _print_results(terminal: Terminal, heading: str, results: Sequence[EvaluationResult]) -> None:
    terminal.print_heading(heading)
    rows = []
    for result in results:
        metrics = result.metrics
        scores = (metrics.accuracy, metrics.balanced_accuracy, metrics.macro_f1)
        rows.append((result.name, *map(_format_score, scores)))
    terminal.print_table(("model", "accuracy", "balanced", "macro F1"), rows)
    for result in results:
        if result.unpredicted_count:
            terminal.print_line(
                f"  With {result.name}, every class scored zero for {result.unpredicted_count:,} "
                f"of {result.metrics.posts_scored:,} posts. They count as wrong."
            )


def _print_confusion(terminal: Terminal, audit: Audit) -> None:
    names = [category.name for category in audit.confusion_axis]
    terminal.print_heading("Confusion: filed under (rows) and predicted (columns)")
    if len(names) <= _MAX_MATRIX_COLUMNS:
        rows = (
            (f"{number} {stated}", *(str(audit.confusion.get((stated, n), ".")) for n in names))
            for number, stated in enumerate(names, 1)
        )
        terminal.print_table(("", *map(str, range(1, len(names) + 1))), rows)
        return
    cells = sorted(audit.confusion.items(), key=lambda cell: -cell[1])
    for stated in names:
        counts = [f"{predicted} {count}" for (row, predicted), count in cells if row == stated]
        terminal.print_line(f"  {stated}: {', '.join(counts) or 'not judged'}")


def _format_score(score: float | None) -> str:
    return "n/a" if score is None else f"{score:.1%}"


def _format_range(scores: MetricRange) -> str:
    return f"{scores.mean:.1%} ({scores.low:.1%} to {scores.high:.1%})"
