"""The layout of the confusion matrix on the audit page."""

from bisect import bisect_right
from typing import NamedTuple

from ..analysis.results import Audit

_MAX_CATEGORIES = 60
_SHADE_COUNT = 4
_MAX_LISTED_PAIRS = 5


class HeatMapCell(NamedTuple):
    predicted: str
    post_count: int
    css_class: str


class ConfusedPair(NamedTuple):
    stated: str
    predicted: str
    post_count: int


class HeatMap(NamedTuple):
    names: list[str]
    rows: list[tuple[str, list[HeatMapCell | None]]]
    legend: list[str]  # the range of post counts for each shade, ascending
    most_confused_pairs: list[ConfusedPair]
    category_count: int  # including those beyond `names`


def build_heat_map(audit: Audit) -> HeatMap:
    """Return the matrix of the largest categories, with shades on a logarithmic scale."""
    names = [category.name for category in audit.confusion_axis]
    errors = [ConfusedPair(*pair, n) for pair, n in audit.confusion.items() if pair[0] != pair[1]]
    errors.sort(key=lambda pair: -pair.post_count)
    count_limit = errors[0].post_count + 1 if errors else 1
    thresholds = sorted({round(count_limit ** (i / _SHADE_COUNT)) for i in range(_SHADE_COUNT)})

    def build_cell(stated: str, predicted: str) -> HeatMapCell | None:
        if not (post_count := audit.confusion.get((stated, predicted))):
            return None
        if stated == predicted:
            return HeatMapCell(predicted, post_count, "correct")
        return HeatMapCell(predicted, post_count, f"shade-{bisect_right(thresholds, post_count)}")

    columns = names[:_MAX_CATEGORIES]
    rows = [
        (stated, [build_cell(stated, predicted) for predicted in columns]) for stated in columns
    ]
    legend = [
        f"{start}–{stop - 1}" if stop - start > 1 else str(start)
        for start, stop in zip(thresholds, [*thresholds[1:], count_limit], strict=True)
        if start < stop
    ]
    pairs = [pair for pair in errors[:_MAX_LISTED_PAIRS] if pair.post_count > 1]
    return HeatMap(columns, [row for row in rows if any(row[1])], legend, pairs, len(names))
