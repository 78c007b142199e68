"""How Jekyll combines a post's directories, defaults and front matter into its terms."""

from collections.abc import Mapping, Sequence
from typing import Any

from ...headers.text_edits import FieldChange
from ..field_values import Fields, as_list, deduplicate
from ..front_matter_page import PageTerms, TermField
from .config import override_values
from .values import is_truthy, resolve_scalar, to_string

# Only the plural keys are split at whitespace.
TERM_SYNTAXES = {
    "categories": FieldChange("categories", (), (), " ", as_list=True, exact_key=True),
    "category": FieldChange("category", (), (), exact_key=True),
    "tags": FieldChange("tags", (), (), " ", as_list=True, exact_key=True),
    "tag": FieldChange("tag", (), (), as_list=True, exact_key=True),
}


def get_fixed_categories(directory_names: Sequence[str], defaults: Fields) -> dict[str, str]:
    """Return the categories that no header can remove, each with the reason."""
    reasons = {
        n: f"its category {n} is its directory's name: move the file" for n in directory_names
    }
    for name in _read_field("categories", defaults.get("categories")).names:
        reasons.setdefault(name, f"its category {name} is in `defaults`: change the configuration")
    return reasons


def read_categories(
    own: Fields, defaults: Fields, fixed: Mapping[str, str], shared: Sequence[str]
) -> PageTerms:
    """`categories` adds to the fixed ones, while `category` replaces a default `category`.

    The fixed categories in `shared` are omitted unless the header states them.
    """
    value = own.get("categories")
    if not isinstance(resolve_scalar(value), str | list | None):
        raise ValueError("Jekyll ignores its whole header: `categories` must be a string or a list")
    list_field = _read_field("categories", value)
    scalar_field = _read_effective_field("category", own, defaults.get("category"))
    fixed = {name: reason for name, reason in fixed.items() if name not in shared}
    names, lock_reason = list(list_field.names), ""
    if any(isinstance(item, list | dict) for item in as_list(value)):
        # Jekyll converts each item to a string, and flattens the list only without `category`.
        has_scalar = is_truthy(override_values(defaults, own).get("category"))
        names = [*filter(None, map(to_string, as_list(value))), *([] if has_scalar else names)]
        lock_reason = "its `categories` has a nested list, which Jekyll takes for one name"
    all_names = deduplicate([*fixed, *names, *scalar_field.names])
    return PageTerms(all_names, list_field, scalar_field, False, fixed, lock_reason)


def read_tags(own: Fields, fields: Fields) -> PageTerms:
    """`fields` includes the defaults. `tag` replaces `tags`."""
    key = "tag" if is_truthy(fields.get("tag")) else "tags"
    return PageTerms.from_field(_read_effective_field(key, own, fields.get(key)))


def _read_effective_field(key: str, own: Fields, default: Any) -> TermField:
    if own.get(key) is None:
        return _read_field(key, default).as_inherited()
    return _read_field(key, own[key])


def _read_field(key: str, value: Any) -> TermField:
    syntax = TERM_SYNTAXES[key]
    is_ignored = syntax.separator and not isinstance(resolve_scalar(value), str | list)
    return TermField.read(syntax, None if is_ignored or not is_truthy(value) else value, to_string)
