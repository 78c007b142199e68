"""The messages of a review: a decision, the questions that it raises, and its outcome."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from pathlib import Path
from typing import Any, NamedTuple, Self

from ..content.taxonomy import Taxonomy
from ..editing.change_set import ChangeSet, UrlPolicy
from ..editing.operations import (
    AddTerms,
    ConfirmCategory,
    ConvertTerm,
    Operation,
    RemoveTerm,
    RenameTerms,
    ReplaceTerms,
)
from ..text.formatting import format_list
from .diagnostics import Fix, FixKind


class Action(StrEnum):
    # These apply to `Decision.posts`.
    FILE = "file"  # replace `old_names[0]`, by default the post's first category
    ADD = "add"
    REMOVE = "remove"
    KEEP = "keep"
    ACCEPT = "accept"  # apply each post's suggestion, if that is safe
    # These apply to every post that has one of `Decision.old_names`.
    RENAME = "rename"  # also merge and split
    DELETE = "delete"
    CONVERT = "convert"
    MERGE_DUPLICATES = "merge-duplicates"
    UNDO = "undo"


_FIX_ACTIONS = {FixKind.APPLY: Action.FILE, FixKind.ADD: Action.ADD, FixKind.KEEP: Action.KEEP}


@dataclass(frozen=True)
class Decision:
    action: Action
    posts: Mapping[str, Sequence[str]] = field(default_factory=dict)  # term names by post path
    taxonomy: Taxonomy = Taxonomy.CATEGORY
    old_names: Sequence[str] = ()
    names: Sequence[str] = ()  # the new names, for RENAME
    entry_id: str | None = None  # the history entry, for UNDO
    deferred_paths: Sequence[str] = ()  # posts that the user left out of this batch
    revision: int | None = None  # of the session, when the user last saw the posts
    needs_preview: bool = False
    # The answers to questions.
    spellings: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by typed name
    url_policy: UrlPolicy = None
    remember_url_policy: bool = False
    confirmed_digest: str = ""  # of the change set that the user confirmed

    @classmethod
    def from_fix(cls, path: str, fix: Fix) -> Self:
        old_names = [fix.old_name] if fix.old_name else []
        return cls(_FIX_ACTIONS[fix.kind], {path: fix.names}, old_names=old_names)

    @property
    def new_names(self) -> list[str]:
        """The distinct names that this decision would write."""
        if self.action in (Action.FILE, Action.ADD):
            return list(dict.fromkeys(name for names in self.posts.values() for name in names))
        return list(self.names) if self.action is Action.RENAME else []

    def substitute_spellings(self) -> Self:
        """Return the decision with `spellings` applied. A substitute can have one itself."""

        def substitute(names: Sequence[str]) -> list[str]:
            parts = [part for name in names for part in self.spellings.get(name, [name])]
            return [new for part in parts for new in self.spellings.get(part, [part])]

        posts = {path: substitute(names) for path, names in self.posts.items()}
        return replace(self, posts=posts, names=substitute(self.names))

    def build_operations(self) -> list[Operation]:
        """ACCEPT, MERGE_DUPLICATES and UNDO depend on the site, and have no operations here."""
        taxonomy = self.taxonomy
        paths_by_names = defaultdict(list)
        for path, names in self.posts.items():
            paths_by_names[tuple(names)].append(path)
        groups = paths_by_names.items()
        match self.action:
            case Action.FILE:
                old_name = self.old_names[0] if self.old_names else None
                return [ReplaceTerms(taxonomy, paths, names, old_name) for names, paths in groups]
            case Action.ADD:
                return [AddTerms(taxonomy, paths, names) for names, paths in groups]
            case Action.REMOVE:
                return [RemoveTerm(taxonomy, n, paths) for names, paths in groups for n in names]
            case Action.KEEP:
                return [ConfirmCategory(paths) for _, paths in groups]
            case Action.RENAME:
                return [RenameTerms(taxonomy, self.old_names, self.names)]
            case Action.DELETE:
                return [RemoveTerm(taxonomy, name) for name in self.old_names]
            case Action.CONVERT:
                return [ConvertTerm(taxonomy, name) for name in self.old_names]
        return []

    def describe_term_change(self) -> str | None:
        """Return the title of a change to a whole term, or None for a change to given posts."""
        old_names, new_names = format_list(self.old_names), format_list(self.names)
        noun = self.taxonomy.plural if len(self.old_names) > 1 else self.taxonomy.value
        match self.action:
            case Action.RENAME if len(self.names) > 1:
                return f"Split the {noun} {old_names} into {new_names}"
            case Action.RENAME if len(self.old_names) > 1:
                return f"Merge the {noun} {old_names} into {new_names}"
            case Action.RENAME:
                return f"Rename the {noun} {old_names} to {new_names}"
            case Action.DELETE:
                return f"Remove the {noun} {old_names}"
            case Action.CONVERT:
                other = Taxonomy.TAG if self.taxonomy is Taxonomy.CATEGORY else Taxonomy.CATEGORY
                return f"Turn the {noun} {old_names} into a {other}"
            case Action.MERGE_DUPLICATES:
                return f"Merge duplicate {self.taxonomy.plural}"
        return None


class Answer(NamedTuple):
    key: str  # for the terminal
    label: str
    fields: Mapping[str, Any]  # replace those of the decision, which is then submitted again


class Question(NamedTuple):
    """The decision is not executed until this is answered. The first answer is the default."""

    text: str
    answers: Sequence[Answer]
    details: Sequence[str] = ()
    change_set: ChangeSet | None = None  # to show as a preview
    can_remember: bool = False  # whether the answer can become the session's URL policy


class Outcome(NamedTuple):
    """`change_set` holds what was written or, in a dry run, what would be."""

    title: str
    change_set: ChangeSet
    entry_id: str | None = None  # of the new history entry
    is_undo: bool = False
    is_dry_run: bool = False
    missing_paths: Sequence[str] = ()  # posts of the decision that no longer exist
    conflicts: Mapping[Path, str] = {}  # files that an undo could not restore, with the reason
