"""The interface between the product and a static site generator."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import ClassVar, NamedTuple

from ..content.posts import Post, ReadResult, Site
from ..content.taxonomy import Taxonomy, Term
from ..errors import UserError
from ..headers.text_edits import FieldChange
from ..settings import Settings
from ..text.fields import Document
from .location import SiteLocation


class OutputLocation(NamedTuple):
    url: str
    save_as: str = ""  # the output file, if the generator sets it separately from `url`


class PostState(NamedTuple):
    """What the production build would publish for one version of a post's source.

    An edit is accepted only if the state of the edited source equals the expected state.
    """

    categories: tuple[str, ...]  # empty if the post has the generator's default category
    tags: tuple[str, ...]
    confirmed_category: str
    location: OutputLocation
    # The body, the date and all other metadata, compared for equality. If it is a mapping, a
    # refusal names the keys that differ.
    other_content: object


class TermPage(NamedTuple):
    """A listing page or feed that the production build writes for a term."""

    taxonomy: Taxonomy
    term: Term
    location: OutputLocation
    is_feed: bool = False
    page_number: int = 1
    lang: str = ""


class Reference(NamedTuple):
    """A line of a site's own files that refers to a URL or term that an edit removes."""

    file: Path
    line: int
    target: str
    stops_build: bool = False


class Redirect(NamedTuple):
    """The move of a published post (`post_path`) or of a term page (`old_page`)."""

    old: OutputLocation
    new: OutputLocation | None  # None if a term page is removed and has no successor
    post_path: str = ""
    old_page: TermPage | None = None
    new_page: TermPage | None = None


class Generator(ABC):
    """Reads a site's posts and predicts its production build.

    A `path` is relative to `content_directory`, with forward slashes. Methods raise `UserError`.
    The defaults assume nothing: one category per post, unknown URLs and no redirects.
    """

    name: ClassVar[str]
    location: SiteLocation
    content_directory: Path
    state_directory: Path
    site_name: str
    options: Settings
    # A digest of all that affects reading, except the files that a read opens. `list_paths` may
    # update it.
    fingerprint: str
    uses_file_mtime = False  # whether an edit must preserve a file's modification time
    has_categories = True  # False if the site has disabled the category taxonomy
    splits_letter_case = False  # whether "USA" and "usa" get separate listings
    allows_multiple_categories = False
    nests_categories = False  # whether "A/B" is a child of the category "A"
    has_known_urls = False  # whether `Post.url` and `get_term_pages` model the real build

    # Reading

    def enter_site(self) -> AbstractContextManager[object]:
        """Return the context for all calls that read the site, such as a working directory."""
        return nullcontext()

    @abstractmethod
    def list_paths(self) -> list[str]:
        """Return the sorted paths of the files that may be posts or have terms."""

    def is_post_path(self, path: str) -> bool:
        """Return whether `list_paths` would include `path` if that file existed."""
        return path in self.list_paths()

    def exclude_non_post_sections(self, posts: list[Post]) -> tuple[list[Post], dict[str, int]]:
        """Give the status "skip" to the pages of sections that hold no posts.

        Return `posts` in order, and the page count of each such section.
        """
        return posts, {}

    @abstractmethod
    def read_post(self, path: str, source: bytes) -> ReadResult:
        """Parse `source`. An invalid file gives a post with `read_error` set.

        A file that is not a post has the status "skip". It still has its terms, and its `url` if
        it is published, so that a rename covers it.
        """

    @abstractmethod
    def read_external_text(self, name: str, source: bytes) -> Document | None:
        """Parse text from outside the site, or return None if it has no header."""

    @abstractmethod
    def get_skip_reason(self, path: str) -> str:
        """Return why `list_paths` omits a file that looks like a post, or ""."""

    def validate_site(self, site: Site) -> str:
        """Return why `site` cannot be what its author intended, or ""."""
        return ""

    @abstractmethod
    def create_category(self, name: str) -> Term: ...

    @abstractmethod
    def create_tag(self, name: str) -> Term: ...

    def create_term(self, taxonomy: Taxonomy, name: str) -> Term:
        is_category = taxonomy is Taxonomy.CATEGORY
        return self.create_category(name) if is_category else self.create_tag(name)

    # Editing

    def validate_editing(self, taxonomies: Set[Taxonomy]) -> None:  # noqa: B027
        """Raise if the effect of editing terms of `taxonomies` cannot be predicted.

        The message names the unsupported setting, or the production settings that failed to load.
        """

    @abstractmethod
    def parse_post_state(self, path: str, text: str) -> PostState:
        """Return the production state of the post if its source were `text`. Writes nothing."""

    @abstractmethod
    def get_header_changes(
        self, post: Post, text: str, current: PostState, expected: PostState
    ) -> list[FieldChange]:
        """Return the changes that lead to `expected`, which differs from `current` in one field."""

    def get_term_fields(self, path: str, taxonomy: Taxonomy) -> tuple[FieldChange, ...]:
        """Return the key, separator and list syntax of each header field that holds the terms."""
        return ()

    def invalidate_build_cache(self) -> None:  # noqa: B027
        """Discard any cache of the generator's own that would miss the edits about to be made."""

    # The production build

    def get_production_posts(self, posts: Sequence[Post]) -> Sequence[Post]:
        """Return `posts` in order, with the `url`, `save_as` and `status` of production."""
        return posts

    def get_site_url(self) -> str:
        """Return the absolute URL of the production site, or "" if it is unknown."""
        return ""

    def get_term_pages(self, posts: Sequence[Post]) -> Iterable[TermPage]:
        """Return each term page and feed that production writes for `posts`, of any status.

        Parent terms and the default category are included. Terms that share a URL each have an
        item.
        """
        return ()

    def get_slug_setting(self, taxonomy: Taxonomy) -> str:
        """Return the name of the setting that gives colliding terms distinct URLs, or ""."""
        return ""

    def find_output_conflict(self, before: Sequence[Post], after: Sequence[Post]) -> str:
        """Return why the build would fail or lose a page if `before` became `after`, or ""."""
        return ""

    # References and redirects

    def list_site_files(self) -> Iterable[Path]:
        """Return the site's own text files outside `list_paths`: pages, templates, settings."""
        return [self.location.settings_file] if self.location.settings_file else []

    def find_term_references(
        self, texts: Mapping[Path, str], removed: Sequence[TermPage]
    ) -> Iterable[Reference]:
        """Return the links in `texts` to `removed` pages that use the generator's own syntax."""
        return ()

    def find_redirect_blocker(self, *, for_term_pages: bool) -> str | None:
        """Return why posts or term pages cannot be redirected on this site, or None."""
        return "the site's generator is unknown"

    def plan_redirects(
        self, moves: Sequence[Redirect], read_text: Callable[[Path], str | None], *, create: bool
    ) -> Mapping[Path, str | None]:
        """Return the new text of each file that implements redirects; None deletes the file.

        `read_text` returns a file's text as planned so far, or None if it does not exist. Existing
        redirects follow `moves`, so chains collapse and none overwrites a real page. With
        `create`, a redirect is also added for each move. Writes nothing.
        """
        if create:
            raise UserError(f"Cannot redirect: {self.find_redirect_blocker(for_term_pages=False)}")
        return {}
