"""One source file as an adapter parsed it, and the header changes that set its terms."""

from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from ..content.posts import CategoryOrigin, Status
from ..errors import UserError
from ..headers import text_edits
from ..headers.front_matter import flatten_names
from ..headers.text_edits import FieldChange
from .field_values import Fields, as_list, as_mapping, deduplicate, flatten_list

CATEGORY_KEYS = ("category", "categories")


class TermField(NamedTuple):
    """A header key that holds terms."""

    syntax: FieldChange  # `before` has the items as written in the page's own header
    names: tuple[str, ...] = ()  # as the generator reads them; may be inherited
    source_texts: Mapping[str, str] = {}  # by name: "1.10" for the YAML number 1.1
    # Each inner list of a nested value. To Hexo, it is a path from a parent to a child.
    inner_lists: tuple[tuple[str, ...], ...] = ()

    @classmethod
    def read(
        cls, syntax: FieldChange, value: Any, to_name: Callable[[Any], str] | None = None
    ) -> TermField:
        """Read a scalar or nested list. `to_name` is the generator's string conversion."""
        items = [item for item in flatten_list(value) if not isinstance(item, dict)]
        if syntax.separator and items and not isinstance(value, list):
            items = text_edits.split_value(str(value), syntax.separator)
        source_texts = {}
        for item in items:
            if text := str(item).strip():
                source_texts[to_name(item) if to_name else text] = text
        before = deduplicate(source_texts.values())
        inner_lists: tuple[tuple[str, ...], ...] = ()
        if not to_name and any(isinstance(item, list) for item in as_list(value)):
            inner_lists = tuple(tuple(flatten_names(item)) for item in value)
            before = tuple(flatten_names(value))
        return cls(syntax._replace(before=before), tuple(source_texts), source_texts, inner_lists)

    def as_inherited(self) -> TermField:
        """Return this field for a page that has its value from a cascade or from defaults."""
        return TermField(self.syntax._replace(before=()), self.names)

    def create_change(self, names: Sequence[str]) -> FieldChange:
        if self.inner_lists:
            return self.syntax._replace(after=self._map_nested_items(names))
        after = tuple(self.source_texts.get(name, name) for name in names)
        # Only an empty list, not an empty scalar, overrides an inherited value.
        return self.syntax._replace(after=after, as_list=self.syntax.as_list or len(after) != 1)

    def _map_nested_items(self, names: Sequence[str]) -> tuple[str, ...]:
        """Return the flattened items, with every occurrence of a renamed name replaced."""
        items = self.syntax.before
        removed = [name for name in self.names if name not in names]
        kept = tuple(item for item in items if item not in removed)
        added = tuple(name for name in names if name not in self.names)
        if deduplicate(kept) != tuple(names):
            for successor in names if removed else ():
                mapped = tuple(successor if item in removed else item for item in items)
                if deduplicate(mapped) == tuple(names):
                    return mapped
            if len(added) == len(removed):
                successors = dict(zip(removed, added, strict=True))
                return tuple(successors.get(item, item) for item in items)
        for name in removed:
            if any(name in inner_list[:-1] for inner_list in self.inner_lists):
                raise UserError(f"{name} is a parent in its nested list: edit the list by hand")
        return kept + added


class PageTerms(NamedTuple):
    """The terms that a page has in one taxonomy, and the keys that hold them."""

    names: tuple[str, ...] = ()
    list_field: TermField | None = None
    scalar_field: TermField | None = None  # a key such as `category`; its names add to the list's
    is_scalar_first: bool = False  # whether the scalar's names precede the list's
    fixed_names: Mapping[str, str] = {}  # the reason for each name that no header can remove
    lock_reason: str = ""  # why no term can be changed

    @classmethod
    def from_field(cls, field: TermField, lock_reason: str = "") -> PageTerms:
        return cls(field.names, field, lock_reason=lock_reason)

    @property
    def stated_fields(self) -> list[TermField]:
        fields = (self.list_field, self.scalar_field)
        return [field for field in fields if field and field.syntax.before]

    @property
    def origin(self) -> CategoryOrigin:
        return "header" if self.stated_fields else "path" if self.names else "default"

    def get_changes(self, expected: Sequence[str], *, prefer_scalar: bool) -> list[FieldChange]:
        """Return the changes that make `names` equal to `expected`.

        `prefer_scalar` selects the key for a single name if neither key has a value.
        """
        if self.lock_reason:
            raise UserError(self.lock_reason)
        for name, reason in self.fixed_names.items():
            if name not in expected:
                raise UserError(reason)
        stated = {name for field in self.stated_fields for name in field.names}
        names = tuple(name for name in expected if name in stated or name not in self.fixed_names)
        list_field, scalar_field = self.list_field, self.scalar_field
        assert list_field
        if scalar_field and not list_field.names:
            is_list_already = len(scalar_field.names) > 1
            if is_list_already or (len(names) <= 1 and (scalar_field.names or prefer_scalar)):
                return [scalar_field.create_change(names)]
        if not (scalar_field and scalar_field.names):
            return [list_field.create_change(names)]

        scalar_names, list_names = (
            self._map_names(f, expected) for f in (scalar_field, list_field)
        )
        if not scalar_names and set(scalar_field.names) <= set(list_field.names):
            scalar_names = names[:1]  # Templates may read this key, so it keeps mirroring the list.
        list_names += tuple(name for name in names if name not in scalar_names + list_names)
        combined = scalar_names + list_names if self.is_scalar_first else list_names + scalar_names
        if deduplicate(combined) != names:
            list_names = names
        updates = ((list_field, list_names), (scalar_field, scalar_names))
        return [field.create_change(new) for field, new in updates if new != field.names]

    def _map_names(self, field: TermField, expected: Sequence[str]) -> tuple[str, ...]:
        """Return the names of `field`, with each removed one replaced by its successor, if any."""
        added = [name for name in expected if name not in self.names]
        mapped = []
        for name in field.names:
            if name in expected:
                mapped.append(name)
            elif len(expected) == len(self.names):
                mapped.append(expected[self.names.index(name)])
            else:
                mapped += added[:1]
        return deduplicate(mapped)


class Page(NamedTuple):
    fields: Fields  # of its own header
    body: str
    status: Status
    categories: PageTerms = PageTerms()
    tags: PageTerms = PageTerms()
    title: str = ""
    date: datetime | None = None
    lang: str = ""
    translation_id: str = ""
    url: str = ""
    url_has_category: bool = False
    has_editable_header: bool = True
    has_directory_category: bool = False
    is_html: bool = False
    is_cacheable: bool = True  # False if `status` depends on the current time
    header_warning: str = ""
    lock_reason: str = ""  # why the file must not be edited at all


def find_ignored_category_key(fields: Fields) -> str:
    """Return the dotted path of a non-empty category key at any depth, or ""."""
    for key, value in fields.items():
        if str(key).lower() in CATEGORY_KEYS and value and any(as_list(value)):
            return str(key)
        if inner_key := find_ignored_category_key(as_mapping(value)):
            return f"{key}.{inner_key}"
    return ""
