"""The base class of the Hugo, Jekyll and plain directory adapters. It does not import Pelican."""

import os
import re
import unicodedata
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from pathlib import Path

lazy import markdown

from ..content.labels import assign_labels
from ..content.posts import CONFIRMED_KEY, Post, ReadResult, Site
from ..content.taxonomy import Term
from ..errors import UserError, describe_error
from ..filesystem import compute_digest, read_source, to_posix_path
from ..headers import diagnostics, front_matter
from ..headers.text_edits import FieldChange
from ..settings import parse_settings
from ..state_directory import resolve_state_directory
from ..text import tokenizer
from ..text.fields import Document, is_blank
from .base import Generator, OutputLocation, PostState
from .environment import compute_environment_fingerprint
from .field_values import Fields, deduplicate, get_string, lowercase_keys
from .front_matter_page import Page, TermField
from .location import SiteLocation
from .site_files import split_front_matter

TAGS_SYNTAX = FieldChange("tags", (), (), ",", as_list=True)
_HIGHLIGHT_TAG = re.compile(
    r"^[ \t]*\{[{%][-<% ]*(?:end|/ ?)?highlight\b[^\n{]*[%}]\}[ \t]*$", re.M
)
_KEY_SAMPLE_SIZE = 20


class FrontMatterSite(Generator):
    allows_multiple_categories = True
    edited_keys: Iterable[str]  # the header keys, in lower case, that an edit may change
    prefers_scalar_key = False  # whether `category` is the default key on a site that has none

    def __init__(self, location: SiteLocation, content_directory: Path, config: Fields) -> None:
        """`location.content_directory`, if set, overrides `content_directory`."""
        self.location = location
        self.content_directory = location.content_directory or content_directory
        default_name = "/".join(self.content_directory.parts[-2:])
        self.site_name = get_string(config, "title", "name") or default_name
        values = {key.upper(): front_matter.resolve_scalar(value) for key, value in config.items()}
        self.options, problems = parse_settings(values)
        if problems:
            raise UserError("; ".join(problems))
        self.state_directory = resolve_state_directory(
            location.root / self.options.state_directory, self.get_published_directories()
        )
        inputs = (compute_environment_fingerprint(), self.name, str(self.content_directory), config)
        self.fingerprint = self._settings_fingerprint = compute_digest(ascii(inputs).encode())

    # Hooks

    @abstractmethod
    def scan_source_files(self) -> Sequence[Path]:
        """List the files of the whole site that may be posts, and refresh what depends on them."""

    @abstractmethod
    def parse_page(self, file: Path, text: str) -> Page:
        """Parse `text`, which has no BOM and only "\\n" line endings. Raises ValueError."""

    def get_fingerprint_inputs(self) -> object:
        """Return the results of the last scan that affect how a file is parsed."""
        return None

    def get_published_directories(self) -> list[Path]:
        return []

    def pin_url(self, post: Post, text: str) -> FieldChange:
        """Return the change to the edited source `text` that restores the URL of `post`."""
        raise UserError("its URL cannot be pinned")

    # Reading

    @cached_property
    def source_files(self) -> Sequence[Path]:
        """The result of the last scan."""
        return self.scan_source_files()

    def list_paths(self) -> list[str]:
        prefix = os.path.join(self.content_directory, "")
        self.source_files = self.scan_source_files()
        files = [file for file in map(str, self.source_files) if file.startswith(prefix)]
        inputs = (self._settings_fingerprint, self.get_fingerprint_inputs())
        self.fingerprint = compute_digest(ascii(inputs).encode())
        return sorted({to_posix_path(file.removeprefix(prefix)) for file in files})

    def read_post(self, path: str, source: bytes) -> ReadResult:
        try:
            page = self.parse_source(self.content_directory / path, source.decode())
            html = ""
            if page.status != "skip":
                html = page.body if page.is_html else self._render_markdown(page.body)
        except UnicodeError:
            return ReadResult(Post(path, read_error=diagnostics.NOT_UTF8_MESSAGE))
        except UserError as error:
            return ReadResult(Post(path, read_error=str(error)))
        post = self._create_post(path, page)._replace(is_blank=is_blank(html))
        if page.status == "skip":
            return ReadResult(post, is_cacheable=page.is_cacheable)
        document = Document(html, post.title, page.tags.names, True)
        return ReadResult(post, document, page.is_cacheable)

    def parse_source(self, file: Path, text: str) -> Page:
        """Parse the decoded content of `file`. Raises UserError."""
        if "\0" in text[:8]:  # UTF-16 without a BOM
            raise UserError(diagnostics.NOT_UTF8_MESSAGE)
        text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
        try:
            page = self.parse_page(file, text)
        except ValueError as error:
            raise UserError(describe_error(error)) from error
        if page.has_editable_header or page.categories.names:
            return page
        if line := diagnostics.find_unparsed_category_line(text):
            warning = f"line {line} names a category, but not in front matter"
            return page._replace(header_warning=warning)
        return page

    def read_page(self, file: Path) -> Page | None:
        """Parse `file` as saved, or return None if it is unreadable."""
        with suppress(OSError, UnicodeError, UserError):
            return self.parse_source(file, read_source(file).decode())
        return None

    def add_outside_posts(self, posts: Sequence[Post]) -> dict[Path, Post]:
        """Return `posts` by file, with the site's posts outside the directory of `--content`."""
        posts_by_file = {self.content_directory / post.path: post for post in posts}
        for file in self.source_files if self.location.content_directory else ():
            if not file.is_relative_to(self.content_directory) and (page := self.read_page(file)):
                path = to_posix_path(os.path.relpath(file, self.content_directory))
                posts_by_file[file] = self._create_post(path, page)
        return posts_by_file

    def read_external_text(self, name: str, source: bytes) -> Document | None:
        with suppress(ValueError, UserError):
            text = source.decode("utf-8-sig")
            fields, body = split_front_matter(text, front_matter.find_front_matter(text))
            if fields := lowercase_keys(fields):
                title, tags = get_string(fields, "title"), fields.get("tags")
                html = self._render_markdown(body)
                return Document(html, title, TermField.read(TAGS_SYNTAX, tags).names, True)
        return None

    def validate_site(self, site: Site) -> str:
        posts = [post for post in site.posts if post.status != "skip"]
        if any(post.category_origin in ("header", "path") for post in posts):
            return ""
        warned = [post for post in posts if post.header_warning]
        if not warned:
            return ""
        # If directories are the categories, a minority of ignored keys is not an error.
        if len(warned) * 2 < len(posts) and any(assign_labels(posts, ()).labels):
            return ""
        first = warned[0]
        return f"No header gives a category that counts. {first.path}: {first.header_warning}"

    def create_category(self, name: str) -> Term:
        return self.create_tag(name)

    def create_tag(self, name: str) -> Term:
        normalized = unicodedata.normalize("NFKC", name).strip("\"' ").lower()
        return Term(name, re.sub(r"[-\s]+", "-", normalized))

    # Editing

    def parse_post_state(self, path: str, text: str) -> PostState:
        page = self.parse_source(self.content_directory / path, text)
        edited_keys = {*self.edited_keys, CONFIRMED_KEY.lower()}
        other_content = {
            key: repr(value) for key, value in page.fields.items() if key.lower() not in edited_keys
        }
        # Docutils writes line numbers into its warnings, and an added line shifts them.
        body = re.sub(r"line \d+", "", page.body) if page.is_html else page.body
        for key, value in (("body", body), ("date", page.date)):
            other_content[key] = repr((other_content.get(key), value))
        return PostState(
            categories=page.categories.names,
            tags=page.tags.names,
            confirmed_category=_get_confirmed_category(page),
            location=OutputLocation(page.url),
            other_content=other_content,
        )

    def get_header_changes(
        self, post: Post, text: str, current: PostState, expected: PostState
    ) -> list[FieldChange]:
        page = self.parse_source(self.content_directory / post.path, text)
        if page.lock_reason:
            raise UserError(page.lock_reason)
        if not page.has_editable_header:
            raise UserError("it has no YAML, TOML or JSON front matter")
        if expected.categories != current.categories:
            prefer_scalar = self._should_write_scalar_key(page)
            return page.categories.get_changes(expected.categories, prefer_scalar=prefer_scalar)
        if expected.tags != current.tags:
            return page.tags.get_changes(expected.tags, prefer_scalar=False)
        if expected.confirmed_category != current.confirmed_category:
            before = (current.confirmed_category,) if current.confirmed_category else ()
            after = (expected.confirmed_category,) if expected.confirmed_category else ()
            return [FieldChange(CONFIRMED_KEY, before, after)]
        return [self.pin_url(post, text)]

    def create_unsupported_error(self, feature: str) -> UserError:
        return UserError(
            f"Nothing was changed: the site uses {feature}, whose effect on posts, terms and "
            "URLs cannot be predicted"
        )

    def _create_post(self, path: str, page: Page) -> Post:
        categories, confirmed = page.categories, _get_confirmed_category(page)
        authors = page.fields.get("authors" if "authors" in page.fields else "author")
        fixed_reason = categories.fixed_names.get("".join(categories.names[:1]), "")
        return Post(
            path=path,
            title=tokenizer.extract_plain_text(page.title),
            status=page.status,
            lang=page.lang.lower().replace("_", "-"),
            translation_id=page.translation_id,
            url=page.url,
            url_has_category=page.url_has_category,
            category_origin="directory" if page.has_directory_category else categories.origin,
            categories=tuple(map(self.create_category, categories.names)),
            confirmed_category=self.create_category(confirmed) if confirmed else None,
            tags=tuple(map(self.create_tag, page.tags.names)),
            authors=deduplicate(front_matter.to_name_list(authors)),
            date=page.date.timestamp() if page.date else None,
            calendar_date=page.date.date().isoformat() if page.date else "",
            header_warning=page.header_warning,
            has_editable_header=page.has_editable_header,
            category_lock_reason=page.lock_reason or categories.lock_reason or fixed_reason,
        )

    def _render_markdown(self, body: str) -> str:
        try:
            return self._renderer.reset().convert(_HIGHLIGHT_TAG.sub("```", body))
        except RecursionError as error:
            del self._renderer  # reset() does not clear the parser's stack.
            raise UserError("its markup is nested too deeply") from error

    @cached_property
    def _renderer(self) -> markdown.Markdown:
        return markdown.Markdown(extensions=["markdown.extensions.extra"])

    def _should_write_scalar_key(self, page: Page) -> bool:
        """Reuse an empty key of the page's header, or else follow the site's other posts."""
        terms = page.categories
        if not (terms.scalar_field and terms.list_field) or terms.stated_fields:
            return False
        if terms.scalar_field.syntax.key in page.fields:
            return True
        return terms.list_field.syntax.key not in page.fields and self._uses_scalar_key

    @cached_property
    def _uses_scalar_key(self) -> bool:
        sample = list(islice(self._iter_scalar_key_uses(), _KEY_SAMPLE_SIZE))
        return sum(sample) * 2 > len(sample) if sample else self.prefers_scalar_key

    def _iter_scalar_key_uses(self) -> Iterator[bool]:
        for page in filter(None, map(self.read_page, self.source_files)):
            if fields := page.categories.stated_fields:
                yield fields[0] is page.categories.scalar_field


def _get_confirmed_category(page: Page) -> str:
    keys = [key for key in page.fields if key.lower() == CONFIRMED_KEY.lower()]
    return get_string(page.fields, *keys)
