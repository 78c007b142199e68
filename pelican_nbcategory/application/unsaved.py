"""Unsaved text: the post that it replaces, and a fast preview of that post's results."""

import copy
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..analysis.preview import PostPreviewer
from ..analysis.results import PostResult
from ..content.posts import Post
from ..filesystem import MAX_POST_BYTES
from ..headers import find_header_end
from ..text.fields import Document, count_fields
from .workspace import Workspace


def find_post_path(workspace: Workspace, file: Path) -> str | None:
    """Return the overlay key for `file`, or None if it is outside the content directory."""
    if post_indices := workspace.finder.find_post_indices(file):
        return workspace.site.posts[post_indices[0]].path
    return workspace.finder.get_relative_path(file)


class PostView(NamedTuple):
    """One post of `workspace`. A preview's workspace supports only `site` and `auditor`."""

    workspace: Workspace
    previewer: PostPreviewer
    post_index: int
    is_preview: bool = False

    @property
    def post(self) -> Post:
        return self.workspace.site.posts[self.post_index]

    def audit_post(self) -> PostResult:
        auditor = self.workspace.auditor if self.is_preview else self.workspace
        return auditor.audit_posts([self.post_index])[0]


def preview_post(view: PostView, source: bytes) -> PostView | None:
    """Return `view` with `source` as the post's text, or None if that requires a refit."""
    if len(source) > MAX_POST_BYTES:
        return None
    generator = view.workspace.generator
    with generator.enter_site():
        result = generator.read_post(view.post.path, source)
    if result.post.status == "skip":
        return None
    return _create_preview(view, result.post, result.document, source)


def preview_body(view: PostView) -> PostView:
    """Return `view` with its post as a draft that has only a body, as the header is unreadable."""
    path = view.post.path
    source = view.workspace.site.read_source(path)
    text = source[:MAX_POST_BYTES].decode(errors="replace")
    body = text[find_header_end(text, path.rpartition(".")[2]) or 0 :]
    return _create_preview(view, Post(path, status="draft"), Document(body), source)


def _create_preview(view: PostView, post: Post, document: Document, source: bytes) -> PostView:
    workspace = copy.copy(view.workspace)
    workspace.auditor = view.previewer.create_auditor(view.post_index, post, count_fields(document))
    overlay = {**workspace.site.overlay, post.path: source}
    workspace.site = replace(workspace.auditor.site, overlay=overlay)
    return view._replace(workspace=workspace, is_preview=True)
