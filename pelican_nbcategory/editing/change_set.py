"""A planned change: its edits, and their effects on the published site."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, NamedTuple

from ..content.posts import Post
from ..content.taxonomy import Taxonomy
from ..errors import UserError
from ..generators.base import Redirect, Reference, TermPage

# What to do if the URL of a published post would change. None refuses the change.
type UrlPolicy = Literal["keep", "redirect", "change"] | None


class PostEdit(NamedTuple):
    """`post` and `edited_post` have production URLs; `before` and `after` are whole sources."""

    post: Post
    edited_post: Post
    before: str
    after: str
    description: str  # such as "filed under Baking"
    pins_url: bool = False

    @property
    def changed_taxonomies(self) -> list[Taxonomy]:
        return [t for t in Taxonomy if self.post.get_terms(t) != self.edited_post.get_terms(t)]

    @property
    def changes_url(self) -> bool:
        old, new = self.post, self.edited_post
        is_published = old.status != "draft" and bool(old.url or old.save_as)
        return is_published and (old.url, old.save_as) != (new.url, new.save_as)


class FileChange(NamedTuple):
    """`before` is None if the file is created, and `after` is None if it is deleted."""

    file: Path
    before: str | None
    after: str | None


class SkippedPost(NamedTuple):
    post: Post
    reason: str


class UrlChange(NamedTuple):
    post: Post
    new_url: str


@dataclass
class ChangeSet:
    edits: list[PostEdit] = field(default_factory=list)
    unchanged: list[SkippedPost] = field(default_factory=list)  # need no edit
    refused: list[SkippedPost] = field(default_factory=list)  # need an edit that is impossible
    # Every file to write: the posts of `edits`, and the files that implement redirects.
    file_changes: list[FileChange] = field(default_factory=list)
    url_changes: list[UrlChange] = field(default_factory=list)
    removed_pages: list[TermPage] = field(default_factory=list)
    redirects: list[Redirect] = field(default_factory=list)  # those that this change creates
    references: list[Reference] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    can_redirect: bool = False  # whether the policy "redirect" would preserve a removed URL


class UrlChangeError(UserError):
    """Published posts would move, and no URL policy was given. `policies` are those that work."""

    def __init__(self, url_changes: Sequence[UrlChange], policies: Sequence[UrlPolicy]) -> None:
        self.url_changes, self.policies = url_changes, policies
        post, new_url = url_changes[0]
        other_count = len(url_changes) - 1
        others = f", and {other_count:,} more would move too" if other_count else ""
        super().__init__(
            f"The URL of {post.path} would change from {post.url} to {new_url}{others}"
        )
