"""An open site, with the objects derived from it. Methods return data and print nothing."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from ..analysis.results import Audit, PostResult
from ..content.posts import Post, PostFinder, Site
from ..errors import UserError
from ..filesystem import MAX_POST_BYTES, POST_TOO_LARGE_MESSAGE
from ..generators.location import SiteLocation
from ..loading.loader import ProgressCallback, SiteLoader
from ..model.sparse import Corpus
from ..text.fields import BASELINE_FIELDS, FIELD_NAMES, Document, count_fields, is_blank
lazy from ..analysis.audit import run_audit
lazy from ..analysis.discovery import audit_with_proposals
lazy from ..analysis.results import CategoryProposal, TagSuggestion
lazy from ..analysis.tag_suggestions import TagSuggester
lazy from ..analysis.verdicts import PostAuditor
lazy from ..editing.term_index import TermIndex

_DERIVED_PROPERTIES = ("auditor", "audit", "finder", "tag_suggester", "term_index")


class Workspace:
    """A post is identified by its index in `site.posts`, which is valid until the site changes.

    A change replaces `generator`, `site` and the derived objects, and never mutates them. So a
    shallow copy of a workspace is a stable view of it.
    """

    def __init__(
        self,
        location: SiteLocation,
        *,
        include_evaluation_fields: bool = False,
        progress: ProgressCallback | None = None,
    ) -> None:
        self._field_names = FIELD_NAMES + (BASELINE_FIELDS if include_evaluation_fields else ())
        self._loader = SiteLoader(location, self._field_names, progress)
        self.generator = self._loader.generator

    @cached_property
    def site(self) -> Site:
        return self._loader.load_site()

    @cached_property
    def auditor(self) -> PostAuditor:
        return PostAuditor(self.site, self.generator.options)

    @cached_property
    def audit(self) -> Audit:
        return run_audit(self.auditor)

    @cached_property
    def finder(self) -> PostFinder:
        return PostFinder(self.site)

    @cached_property
    def tag_suggester(self) -> TagSuggester:
        return TagSuggester(self.site, self.generator.options.distinct)

    @cached_property
    def term_index(self) -> TermIndex:
        return TermIndex(self.generator, self.site)

    def preload_site(self, accepted_digests: Mapping[str, str]) -> None:
        """Unless `site` is loaded, load it, and accept outdated cache entries for some posts.

        A post whose entry has `accepted_digests[path]` is not read. It describes that earlier
        source, as `site.digests` shows, until the next `refresh` of all posts.
        """
        if "site" not in vars(self):
            self.site = self._loader.load_site(accepted_digests=accepted_digests)

    def has_stale_settings(self) -> bool:
        return self._loader.has_stale_settings()

    def refresh(self, paths: Collection[str] | None = None) -> bool:
        """Reload what has changed on disk, settings included, and return whether anything had.

        With `paths`, other posts are assumed to be unchanged. If the settings fail to load, this
        raises `UserError` and leaves the workspace as it was.
        """
        if self.has_stale_settings():
            self._loader.reload_settings()
        return self._set_site(self._loader.load_site(paths))

    def set_overlay(self, sources: Mapping[str, bytes]) -> bool:
        """Use unsaved `sources`, keyed by post path, instead of the files and any earlier overlay.

        Return whether the site changed. No other file is read, and the overlay is never cached.
        """
        return self._set_site(self._loader.set_overlay(sources))

    def audit_with_groups(self, groups: Sequence[CategoryProposal]) -> Audit:
        """Run an audit that reuses the proposed `groups` of an earlier one."""
        return run_audit(self.auditor, groups)

    def audit_posts(self, post_indices: Sequence[int] | None = None) -> list[PostResult]:
        return audit_with_proposals(self.auditor, self._resolve_indices(post_indices))

    def find_uncategorized_posts(
        self, category: str | None = None, post_indices: Sequence[int] | None = None
    ) -> list[int]:
        """Return the posts that need a category or, if `category` is given, that have it."""
        assignments, candidates = self.auditor.assignments, self._resolve_indices(post_indices)
        if category is None:
            return list(filter(assignments.needs_category, candidates))
        key = self.generator.create_category(category).key
        if not any(assignments.has_category(index, key) for index in self._resolve_indices()):
            raise UserError(f"No post has the category {category!r}")
        return [index for index in candidates if assignments.has_category(index, key)]

    def find_untagged_posts(self, post_indices: Sequence[int] | None = None) -> list[int]:
        """Return the readable posts that are drafts or have no tags."""
        posts = self.site.posts
        readable = (i for i in self._resolve_indices(post_indices) if not posts[i].read_error)
        return [i for i in readable if posts[i].status == "draft" or not posts[i].tags]

    def suggest_tags(self, post_indices: Sequence[int]) -> list[tuple[TagSuggestion, ...]]:
        return self.tag_suggester.suggest_tags(post_indices)

    def get_load_error(self) -> str:
        """Return why the site has no readable post, or "" if it has one."""
        posts = self.site.posts
        if not posts:
            cause = "NBCATEGORY_EXCLUDE leaves out every post" if self.site.excluded_count else ""
            return f"{cause or 'No post was found'} in {self.site.content_directory}"
        if all(post.read_error for post in posts):
            return f"No post could be read. The first is {posts[0].path}: {posts[0].read_error}"
        return ""

    def find_skipped_post(self, file: Path) -> Post | None:
        """Return an unreadable post for a file that looks like a post and has no reader."""
        path = self.finder.get_relative_path(file)
        if not path or not file.is_file() or self.generator.options.is_excluded(path):
            return None
        skip_reason = self.generator.get_skip_reason(path)
        return Post(path, read_error=skip_reason) if skip_reason else None

    def add_external_draft(self, name: str, source: bytes) -> int:
        """Append text from outside the site as a draft until the next change. Return its index."""
        display_name = "Standard input" if name == "-" else name
        if len(source) > MAX_POST_BYTES:
            raise UserError(f"{display_name} is {POST_TOO_LARGE_MESSAGE}")
        try:
            plain_document = Document(source.decode("utf-8-sig"))
        except UnicodeError as error:
            raise UserError(f"{display_name} is not UTF-8 text") from error
        with self.generator.enter_site():
            document = self.generator.read_external_text(name, source) or plain_document
        if is_blank(document.html) and not document.title:
            raise UserError(f"{display_name} has no text")
        site, tags = self.site, tuple(map(self.generator.create_tag, document.tags))
        draft = Post(name, document.title, "draft", tags=tags, is_blank=is_blank(document.html))
        counts = Corpus.from_counts(self._field_names, [count_fields(document)])
        corpus = site.corpus.concatenate(counts)
        self._set_site(replace(site, posts=[*site.posts, draft], corpus=corpus))
        return len(site.posts)

    def _set_site(self, site: Site) -> bool:
        if site is vars(self).get("site"):
            return False
        self.generator, self.site = self._loader.generator, site
        for name in _DERIVED_PROPERTIES:
            vars(self).pop(name, None)
        return True

    def _resolve_indices(self, post_indices: Sequence[int] | None = None) -> Sequence[int]:
        return range(len(self.site.posts)) if post_indices is None else post_indices
