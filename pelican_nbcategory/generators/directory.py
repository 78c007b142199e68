"""The adapter for a plain directory of posts, whose generator and URLs are unknown."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from ..content.posts import Post, Status
from ..content.taxonomy import Taxonomy
from ..errors import UserError
from ..headers import (
    PELICAN_EXTENSIONS,
    PELICAN_MARKDOWN_EXTENSIONS,
    diagnostics,
    front_matter,
    metadata_formats,
)
from ..headers.text_edits import FieldChange
from .base import PostState
from .field_values import Fields, deduplicate, get_string, lowercase_keys, parse_date
from .front_matter_page import Page, PageTerms, TermField, find_ignored_category_key
from .front_matter_site import TAGS_SYNTAX, FrontMatterSite
from .jekyll import config as jekyll_config
from .location import SiteLocation
from .site_files import read_prefix, split_front_matter, walk_files, walk_text_files
lazy from .pelican import documents

_MARKDOWN_EXTENSIONS = (*PELICAN_MARKDOWN_EXTENSIONS, "mkdn", "mkdown", "mdx", "qmd")
_PELICAN_READER_EXTENSIONS = ("rst", "html", "htm")
_OTHER_EXTENSIONS = ("adoc", "asciidoc", "org", "textile")
_POST_EXTENSIONS = (*_MARKDOWN_EXTENSIONS, *_PELICAN_READER_EXTENSIONS, *_OTHER_EXTENSIONS)
_EXCLUDED_NAMES = ("node_modules", "_site", "_layouts", "_includes")
_STEM_AND_LANGUAGE = re.compile(r"(.*?)(?:\.([a-z]{2}(?:-[a-zA-Z]{2,4})?))?", re.S)
_DATE_PREFIX = re.compile(r"\d{4}-\d\d?-\d\d?")
_CATEGORY_SYNTAX = FieldChange("category", (), ())
_CATEGORIES_SYNTAX = FieldChange("categories", (), (), as_list=True)


class DirectorySite(FrontMatterSite):
    name = ""
    edited_keys = ("category", "categories", "tags")
    prefers_scalar_key = True

    def __init__(self, location: SiteLocation) -> None:
        self._find_jekyll_config = cache(jekyll_config.find_config_file)
        super().__init__(location, location.root, {})

    def scan_source_files(self) -> list[Path]:
        files = walk_files(self.content_directory, self._is_included)
        return [file for file in files if _has_post_extension(file) and self._is_included(file)]

    def is_post_path(self, path: str) -> bool:
        return _has_post_extension(Path(path)) and self._is_reachable(path)

    def get_skip_reason(self, path: str) -> str:
        file = self.content_directory / path
        # An R Markdown file is the source of the post with the same stem.
        has_output = any(
            file.with_suffix(suffix).exists() for suffix in (".md", ".markdown", ".html")
        )
        if has_output or not self._is_reachable(path):
            return ""
        text = read_prefix(file)
        if front_matter.find_front_matter(text) and diagnostics.find_unparsed_category_line(text):
            return f"{file.suffix} files are not read"
        return ""

    def list_site_files(self) -> Iterable[Path]:
        files = walk_text_files(self.content_directory, lambda path: path.name != "_site")
        return sorted(set(files).difference(self.source_files))

    def get_term_fields(self, path: str, taxonomy: Taxonomy) -> tuple[FieldChange, ...]:
        if taxonomy is Taxonomy.TAG:
            return (TAGS_SYNTAX,)
        return _CATEGORIES_SYNTAX, _CATEGORY_SYNTAX

    def get_header_changes(
        self, post: Post, text: str, current: PostState, expected: PostState
    ) -> list[FieldChange]:
        adds_category = len(expected.categories) > max(1, len(current.categories))
        if adds_category and not _find_header(text.removeprefix("\ufeff"), Path(post.path)):
            raise UserError("a header that is not YAML, TOML or JSON holds only one category")
        return super().get_header_changes(post, text, current, expected)

    def parse_page(self, file: Path, text: str) -> Page:
        extension = file.suffix[1:].lower()
        is_html = extension in ("html", "htm")
        header, body = split_front_matter(text, _find_header(text, file))
        is_structured = header is not None
        if not is_structured and extension in _PELICAN_READER_EXTENSIONS:
            (header, body), is_html = documents.read_document(file, text), True
        elif not is_structured and extension == "org":
            header = metadata_formats.parse_org_keywords(text)
        elif not is_structured and extension in _MARKDOWN_EXTENSIONS:
            header = metadata_formats.parse_markdown_fields(text)
            body = text[metadata_formats.MarkdownFormat().find_header_end(text) or 0 :]
        fields = lowercase_keys(header or {})

        categories = _read_categories(fields, is_structured=is_structured)
        if not (is_structured or categories.names):
            if line := diagnostics.find_unparsed_category_line(text):
                raise ValueError(f"line {line} names a category, but not in a supported header")
            if "title" not in fields:
                return Page(fields, body, "skip")
        relative_path = file.relative_to(self.content_directory)
        warning = directory_name = ""
        if not categories.names:
            if ignored_key := find_ignored_category_key(fields):
                warning = f"“{ignored_key}” is not read: only names under a top-level key are"
            if not relative_path.parent.name.startswith("_"):
                directory_name = relative_path.parent.name
            categories = categories._replace(names=(directory_name,) if directory_name else ())

        match = _STEM_AND_LANGUAGE.fullmatch(file.stem)
        stem, lang = match.groups() if match else (file.stem, None)
        date_prefix = _DATE_PREFIX.match(stem)
        return Page(
            fields=fields,
            body=body,
            status="draft" if "_drafts" in relative_path.parts else _get_status(fields),
            categories=categories._replace(lock_reason=self._find_jekyll_lock(relative_path)),
            tags=_read_tags(fields, is_structured=is_structured),
            title=get_string(fields, "title") or stem,
            date=parse_date(fields.get("date")) or parse_date(date_prefix and date_prefix[0]),
            lang=get_string(fields, "lang", "language") or lang or "",
            # Files that differ only in their language suffix are translations.
            translation_id=(relative_path.parent / stem).as_posix(),
            has_editable_header=is_structured or extension in PELICAN_EXTENSIONS,
            has_directory_category=bool(directory_name),
            is_html=is_html,
            header_warning=warning,
        )

    def _find_jekyll_lock(self, relative_path: Path) -> str:
        """Only the Jekyll adapter can predict whether an edit changes a Jekyll post's URL."""
        if jekyll_config.POSTS_DIRECTORY in relative_path.parts:
            for directory in relative_path.parents:
                if self._find_jekyll_config(self.content_directory / directory):
                    return f"it belongs to the Jekyll site in {directory}: name that directory"
        return ""

    def _is_included(self, path: Path) -> bool:
        is_excluded = path.name in _EXCLUDED_NAMES or path == self.content_directory / "pages"
        return not is_excluded and not path.name.startswith((".", "_index."))

    def _is_reachable(self, path: str) -> bool:
        entries = (Path(path), *Path(path).parents[:-1])
        return all(self._is_included(self.content_directory / entry) for entry in entries)


def _has_post_extension(file: Path) -> bool:
    return file.suffix[1:].lower() in _POST_EXTENSIONS


def _find_header(text: str, file: Path) -> front_matter.FrontMatter | None:
    """Hexo allows front matter without an opening delimiter."""
    header = front_matter.find_front_matter(text)
    if header or file.suffix[1:].lower() not in _MARKDOWN_EXTENSIONS:
        return header
    return front_matter.find_unfenced_front_matter(text)


def _read_categories(fields: Fields, *, is_structured: bool) -> PageTerms:
    scalar_field = TermField.read(_CATEGORY_SYNTAX, fields.get("category"))
    list_field = TermField.read(_CATEGORIES_SYNTAX, fields.get("categories"))
    if not is_structured and "categories" not in fields:
        return PageTerms.from_field(scalar_field)
    names = deduplicate(scalar_field.names + list_field.names)
    return PageTerms(names, list_field, scalar_field, is_scalar_first=True)


def _read_tags(fields: Fields, *, is_structured: bool) -> PageTerms:
    field = TermField.read(TAGS_SYNTAX, fields.get("tags"))
    if not is_structured:  # Some authors write a YAML list in a Pelican header.
        field = TermField.read(TAGS_SYNTAX, [name.strip("\"'[] ") for name in field.names])
    return PageTerms.from_field(field)


def _get_status(fields: Fields) -> Status:
    status = get_string(fields, "status").lower()
    is_draft = str(fields.get("draft")).lower() in ("true", "t", "1", "yes", "on")
    is_unpublished = str(fields.get("published")).lower() in ("false", "no", "off")
    if is_draft or is_unpublished or status == "draft":
        return "draft"
    return "hidden" if status == "hidden" else "skip" if status == "skip" else "published"
