"""The operations that a user can request. `paths` holds values of `Post.path`."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..content.taxonomy import Taxonomy


@dataclass(frozen=True)
class SetTerms:
    """Make `names` the posts' only terms in `taxonomy`."""

    taxonomy: Taxonomy
    paths: Sequence[str]
    names: Sequence[str]


@dataclass(frozen=True)
class ReplaceTerms:
    """Replace `old_name` and its descendants with `names`, and keep the posts' other terms.

    Without `old_name`, a post's first label is replaced, and a post with no label gains `names`.
    With `old_name`, `paths` may be None for every file that has it.
    """

    taxonomy: Taxonomy
    paths: Sequence[str] | None
    names: Sequence[str]
    old_name: str | None = None


@dataclass(frozen=True)
class AddTerms:
    taxonomy: Taxonomy
    paths: Sequence[str]
    names: Sequence[str]


@dataclass(frozen=True)
class RemoveTerm:
    """Remove `name` and its descendants from `paths`, or from every file if that is None."""

    taxonomy: Taxonomy
    name: str
    paths: Sequence[str] | None = None


@dataclass(frozen=True)
class RenameTerms:
    """Rename, merge (several `old_names`) or split (several `new_names`) in every file.

    Descendants keep their position under the new name.
    """

    taxonomy: Taxonomy
    old_names: Sequence[str]
    new_names: Sequence[str]


@dataclass(frozen=True)
class ConvertTerm:
    """Move `name` and its descendants from `taxonomy` to the other taxonomy in every file."""

    taxonomy: Taxonomy
    name: str


@dataclass(frozen=True)
class ConfirmCategory:
    """Write each post's current label as its Category-Confirmed header."""

    paths: Sequence[str]


type Operation = (
    SetTerms | ReplaceTerms | AddTerms | RemoveTerm | RenameTerms | ConvertTerm | ConfirmCategory
)
