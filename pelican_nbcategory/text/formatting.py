"""Format numbers and lists for use in messages."""

from collections.abc import Sequence

_MAX_LIST_ITEMS = 8
_MAX_DISPLAYED_PROBABILITY = 0.99


def format_percent(fraction: float | None) -> str:
    return "n/a" if fraction is None else f"{fraction:.0%}"


def format_probability(probability: float) -> str:
    """Format `probability` as a percentage, capped so that it never rounds to 100%."""
    return format_percent(min(probability, _MAX_DISPLAYED_PROBABILITY))


def format_count(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def format_list(items: Sequence[str]) -> str:
    """Join `items` as "a, b and c". A long list is truncated and ends in "and N more"."""
    if len(items) > _MAX_LIST_ITEMS + 1:
        items = [*items[:_MAX_LIST_ITEMS], f"{len(items) - _MAX_LIST_ITEMS:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))
