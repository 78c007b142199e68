"""The site in one workspace root, kept up to date with the disk and the open buffers."""

import copy
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

from ..analysis.preview import PostPreviewer
from ..application.unsaved import PostView, find_post_path, preview_post
from ..application.workspace import Workspace
from ..generators.location import SiteLocation
from .buffer import Buffer

# On a smaller site one post has more effect on the model, and refitting it is fast.
_MIN_POSTS_FOR_PREVIEW = 200


class _Fit(NamedTuple):
    """The site as it was at the last refit. `workspace` uses the auditor of `previewer`."""

    workspace: Workspace
    previewer: PostPreviewer
    post_indices: dict[str, int]


class SiteSession:
    """`workspace` is None until `locate_site` finds a site that loads."""

    def __init__(self, locate_site: Callable[[], SiteLocation | None]) -> None:
        self.workspace: Workspace | None = None
        self._locate_site = locate_site
        self._location: SiteLocation | None = None
        self._post_paths: dict[Path, str | None] = {}
        self._fit: _Fit | None = None
        self._last_preview: tuple[tuple[str, bytes], PostView | None] | None = None

    def refresh(self) -> bool:
        """Load what has changed on disk, and return whether anything had.

        If this raises, the previous state remains.
        """
        location = self._locate_site()
        if location == self._location:
            if not self.workspace or not self.workspace.refresh():
                return False
        else:
            workspace = Workspace(location) if location else None
            if workspace:
                workspace.refresh()
            self.workspace, self._location = workspace, location
        self._post_paths, self._fit = {}, None
        return True

    def get_post_path(self, buffer: Buffer) -> str | None:
        """Return the path of `buffer` in the content directory, or None if it cannot be a post."""
        if self.workspace and buffer.file not in self._post_paths:
            path = find_post_path(self.workspace, buffer.file)
            is_post = path and self.workspace.generator.is_post_path(path)
            self._post_paths[buffer.file] = path if is_post else None
        return self._post_paths.get(buffer.file)

    def get_view(
        self, buffer: Buffer, buffers: Iterable[Buffer], *, allow_preview: bool
    ) -> PostView | None:
        """Return the post in `buffer`, with all `buffers` replacing their files, or None.

        With `allow_preview`, a large site keeps the model of its last refit.
        """
        if not self.workspace or not (path := self.get_post_path(buffer)):
            return None
        overlay = {key: other.content for other in buffers if (key := self.get_post_path(other))}
        fit = self._fit
        if fit and fit.workspace.site.overlay != overlay:
            if allow_preview and (view := self._preview(fit, path, buffer.content)):
                return view
            fit = None
        if not fit:
            self.workspace.set_overlay(overlay)
            fit = self._refit(self.workspace)
        index = fit.post_indices.get(path)
        return None if index is None else PostView(fit.workspace, fit.previewer, index)

    def fit_tag_model(self) -> None:
        """Fit the tag model of the last refit now, instead of during the next completion."""
        if self._fit and self._fit.post_indices:
            self._fit.previewer.tag_suggester.suggest_tags([0])

    def _preview(self, fit: _Fit, path: str, source: bytes) -> PostView | None:
        if path not in fit.post_indices or len(fit.post_indices) < _MIN_POSTS_FOR_PREVIEW:
            return None
        view = PostView(fit.workspace, fit.previewer, fit.post_indices[path])
        if fit.workspace.site.overlay.get(path) == source:  # Only another buffer has changed.
            return view._replace(is_preview=True)
        if not self._last_preview or self._last_preview[0] != (path, source):
            self._last_preview = (path, source), preview_post(view, source)
        return self._last_preview[1]

    def _refit(self, workspace: Workspace) -> _Fit:
        workspace = copy.copy(workspace)
        previewer = PostPreviewer(workspace.site, workspace.generator.options)
        workspace.auditor, workspace.site = previewer.auditor, previewer.auditor.site
        post_indices = {post.path: index for index, post in enumerate(workspace.site.posts)}
        self._fit, self._last_preview = _Fit(workspace, previewer, post_indices), None
        return self._fit
