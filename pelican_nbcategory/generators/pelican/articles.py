"""Convert Pelican's articles to posts.

The build and the commands both convert an article right after `Readers.read_file`, before any
generator-level plugin has changed it.
"""

import re
from collections.abc import Mapping
from typing import Any, cast

from pelican import urlwrappers
from pelican.contents import SkipStub
from pelican.readers import default_metadata, ensure_metadata_list, parse_path_metadata
from pelican.utils import sanitised_join

from ... import headers
from ...content.posts import CONFIRMED_KEY, CategoryOrigin, Post, ReadResult, Status
from ...content.taxonomy import Term
from ...errors import describe_error
from ...headers import diagnostics
from ...text.fields import Document, is_blank
from ...text.tokenizer import extract_plain_text
from ..base import OutputLocation, PostState
from . import internals
from .internals import ParsedArticle

_EDITABLE_KEY = re.compile(rf"categor(y|ies)|subcategor.*|tags|url|save_as|{CONFIRMED_KEY.lower()}")
_CATEGORY_PLACEHOLDER = re.compile(r"\{(sub)?categor")
_PATH_PATTERNS = ("PATH_METADATA", "FILENAME_METADATA")
_SIMPLE_RELATIVE_PATH = re.compile(r"[\w-]+(?:[/.][\w-]+)*")


class ArticleConverter:
    """`has_category_url` says that other settings of the site put the category in post URLs."""

    def __init__(self, settings: Mapping[str, Any], has_category_url: bool = False) -> None:
        self._settings, self._has_category_url = settings, has_category_url
        self._wrappers: dict[tuple[type, str], Any] = {}
        self._tags: dict[str, Term] = {}
        self._category_patterns = {
            key: settings[key]
            for key in _PATH_PATTERNS
            if "<category>" in str(settings[key]).lower()
        }
        self._directory_settings = {**settings, **dict.fromkeys(_PATH_PATTERNS)}
        self._directory_categories: dict[str, str] = {}
        defaults = default_metadata(settings)
        self._default_category = get_name(defaults.get("category"))
        self._default_date = defaults.get("date")

    def create_read_result(self, parsed: ParsedArticle, path: str, source: bytes) -> ReadResult:
        if isinstance(parsed.article, SkipStub):
            return ReadResult(Post(path, status="skip"))
        article = internals.copy_article(parsed.article, self.get_wrapper)
        text = source.decode("utf-8-sig", "replace")
        if article.status == "skip":
            return ReadResult(self._create_skipped_post(parsed, path, text))
        if error := _find_validation_error(article, path, text):
            return ReadResult(Post(path, read_error=error))
        save_as = str(article.save_as or "")
        if self._is_outside_output(save_as):
            error = "Pelican would write it outside the output directory"
            return ReadResult(Post(path, read_error=error))
        origin, category_names = self._get_category_names(article, parsed.header, path, text)
        category_class = type(getattr(article, "category", None))
        confirmed = _get_confirmed_name(article)
        tag_names = get_tag_names(getattr(article, "tags", ()))
        self._reuse_tag_slugs(getattr(article, "tags", None))
        uses_file_mtime = self._settings.get("DEFAULT_DATE") == "fs" and not (
            parsed.header.get("date") or "date" in parse_path_metadata(path, self._settings)
        )
        # An undated draft has the year 9999 as its `date` attribute, but not in its metadata.
        is_undated = article.metadata.get("date") in (None, self._default_date)
        has_date = not (is_undated or uses_file_mtime)
        html = internals.get_rendered_html(article)
        stated_category = get_name(parsed.header.get("category"))
        problem = diagnostics.diagnose_category_line(path, text, stated_category)
        post = Post(
            path=path,
            title=extract_plain_text(str(article.title)),
            status=cast(Status, article.status),
            lang=normalize_language(article.lang),
            translation_id=_get_translation_id(article, self._settings),
            url=str(article.url),
            save_as=save_as,
            url_has_category=self._has_category_in_url(article),
            category_origin=origin,
            categories=tuple(self.create_category(name, category_class) for name in category_names),
            confirmed_category=(
                self.create_category(confirmed, category_class) if confirmed else None
            ),
            tags=tuple(map(self.create_tag, tag_names)),
            authors=tuple(map(str, getattr(article, "authors", ()))),
            date=article.date.timestamp() if has_date else None,
            calendar_date=article.date.date().isoformat() if has_date else "",
            is_blank=is_blank(html),
            header_warning=problem.note,
            has_editable_header=headers.is_editable(text, path.rpartition(".")[2]),
            category_lock_reason=problem.note if problem.blocks_edits else "",
        )
        stated_status = get_name(article.metadata.get("status")).lower()
        is_scheduled = article.status == "draft" and stated_status != "draft"
        document = Document(html, post.title, tag_names, is_html=True)
        return ReadResult(post, document, not is_scheduled, uses_file_mtime)

    def create_post_state(self, parsed: ParsedArticle, path: str, text: str) -> PostState:
        article = internals.copy_article(parsed.article, self.get_wrapper)
        metadata = article.metadata
        other_content = {
            key: repr(value) for key, value in metadata.items() if not _EDITABLE_KEY.fullmatch(key)
        }
        if not _has_category_list(article):  # Without more-categories it is an ordinary key.
            other_content["categories"] = repr(metadata.get("categories"))
        tags = "".join(map(str, metadata.get("tags") or ())).strip()
        other_content["tag list brackets"] = repr(tags.startswith("[") == tags.endswith("]"))
        # Docutils renders line numbers into its warnings, and an added header line shifts them.
        other_content["body"] = re.sub(r"line \d+", "", internals.get_rendered_html(article))
        return PostState(
            categories=self._get_category_names(article, parsed.header, path, text)[1],
            tags=get_tag_names(getattr(article, "tags", ())),
            confirmed_category=_get_confirmed_name(article),
            location=OutputLocation(str(article.url), str(article.save_as or "")),
            other_content=other_content,
        )

    def create_category(self, name: str, category_class: type) -> Term:
        """`category_class` computes the slug: more-categories has its own."""
        if not issubclass(category_class, urlwrappers.URLWrapper):
            category_class = urlwrappers.Category
        is_nested = "/" in name and is_nesting_class(category_class)
        return Term(name, self.get_wrapper(name, category_class).slug, is_nested)

    def create_tag(self, name: str) -> Term:
        if name not in self._tags:
            self._tags[name] = Term(name, self.get_wrapper(name, urlwrappers.Tag).slug)
        return self._tags[name]

    def get_wrapper(self, name: str, wrapper_class: type) -> Any:
        """Return a category, tag or author object that is not shared with Pelican."""
        if (wrapper_class, name) not in self._wrappers:
            wrapper = wrapper_class(name, self._settings)
            with internals.suppress_logging():
                hash(wrapper)  # computes and memoizes the slug
            self._wrappers[wrapper_class, name] = wrapper
        return self._wrappers[wrapper_class, name]

    def _create_skipped_post(self, parsed: ParsedArticle, path: str, text: str) -> Post:
        article = parsed.article
        origin, names = self._get_category_names(article, parsed.header, path, text)
        category_class = type(getattr(article, "category", None))
        return Post(
            path,
            status="skip",
            category_origin=origin,
            categories=tuple(self.create_category(name, category_class) for name in names),
            tags=tuple(map(self.create_tag, get_tag_names(getattr(article, "tags", ())))),
            has_editable_header=headers.is_editable(text, path.rpartition(".")[2]),
        )

    def _has_category_in_url(self, article: Any) -> bool:
        prefix = "ARTICLE_" if article.in_default_lang else "ARTICLE_LANG_"
        return any(
            self._has_category_url
            or _CATEGORY_PLACEHOLDER.search(str(self._settings[prefix + key.upper()]))
            for key in ("url", "save_as")
            if key not in article.metadata
        )

    def _reuse_tag_slugs(self, tags: Any) -> None:
        """Compute slugs on the article's own tags, so that a build computes each only once."""
        for tag in filter(internals.needs_slug, tags if isinstance(tags, list) else ()):
            if tag.name not in self._tags:
                self._tags[tag.name] = Term(tag.name, internals.compute_slug_silently(tag))

    def _is_outside_output(self, save_as: str) -> bool:
        try:
            if not _SIMPLE_RELATIVE_PATH.fullmatch(save_as):
                sanitised_join(self._settings["OUTPUT_PATH"], save_as)
        except RuntimeError:
            return True
        return False

    def _get_category_names(
        self, article: Any, header: Mapping[str, Any], path: str, text: str
    ) -> tuple[CategoryOrigin, tuple[str, ...]]:
        first_name = get_name(getattr(article, "category", None))
        is_stated = get_name(header.get("category"))
        origin = "header" if is_stated else self._get_implicit_origin(path, first_name)
        if origin == "default" or not first_name:
            return "default", ()
        if _has_category_list(article):
            names = [get_name(category) for category in article.categories]
        else:  # pelican-yaml-metadata keeps only the first item of a list.
            names = headers.read_list_values(text, "category")
        return origin, tuple(filter(None, names)) if names[:1] == [first_name] else (first_name,)

    def _get_implicit_origin(self, path: str, name: str) -> CategoryOrigin:
        """Follows Pelican's precedence. A category that a plugin set has the origin "path"."""
        if self._category_patterns:
            metadata = parse_path_metadata(path, self._category_patterns)
            if metadata.get("category", "").strip():
                return "path"
        directory = path.rpartition("/")[0]
        if directory not in self._directory_categories:
            metadata = parse_path_metadata(path, self._directory_settings)
            self._directory_categories[directory] = metadata.get("category", "").strip()
        if directory_category := self._directory_categories[directory]:
            return "directory" if name == directory_category else "path"
        # more-categories gives an article with no category one called "None".
        return "default" if name in ("", "None", self._default_category) else "path"


def get_name(value: Any) -> str:
    """Return the name in a metadata value, or "" for None and Pelican's empty-value sentinel."""
    if isinstance(value, list):
        return get_name(value[0]) if value else ""
    name = getattr(value, "name", value)
    return str(name).strip() if isinstance(name, str | int | float) else ""


def get_tag_names(value: Any) -> tuple[str, ...]:
    """Pelican's built-in reader leaves a YAML list's brackets and quotes on the names."""
    items = ensure_metadata_list(value) if isinstance(value, str) else value
    names = (get_name(item).strip("\"'[] ") for item in (items if isinstance(items, list) else ()))
    return tuple(dict.fromkeys(filter(None, names)))


def is_nesting_class(category_class: type) -> bool:
    """Whether it is the category class of more-categories, which also allows several."""
    return hasattr(category_class, "ancestors")


def normalize_language(value: Any) -> str:
    return str(value).strip("\"' ").lower().replace("_", "-")


def create_error_result(path: str, error: Exception) -> ReadResult:
    """The result is not cacheable, because the cause can be in the environment."""
    return ReadResult(Post(path, read_error=describe_read_error(error)), is_cacheable=False)


def describe_read_error(error: Exception) -> str:
    """Return why Pelican drops a post whose reader raised `error`."""
    if isinstance(error, UnicodeError):
        return diagnostics.NOT_UTF8_MESSAGE
    if isinstance(error, RecursionError):
        return "its markup is nested too deeply for Pelican's reader"
    if isinstance(error, OSError) and error.filename:
        return f"{describe_error(error)}: {error.filename}"
    if isinstance(error, ValueError | OSError):
        return describe_error(error)
    return f"Pelican's reader stops at {type(error).__name__}: {describe_error(error)}"


def _find_validation_error(article: Any, path: str, text: str) -> str:
    """Return what `Article.is_valid` would log, or ""."""
    if missing_keys := [key for key in article.mandatory_properties if not hasattr(article, key)]:
        return diagnostics.explain_missing_keys(missing_keys, path, text)
    if article.status not in article.allowed_statuses:
        return f"Pelican does not know the status {article.status}"
    return ""


def _has_category_list(article: Any) -> bool:
    categories = getattr(article, "categories", None)
    return isinstance(categories, list) and all(hasattr(item, "name") for item in categories)


def _get_confirmed_name(article: Any) -> str:
    return get_name(article.metadata.get(CONFIRMED_KEY.lower()))


def _get_translation_id(article: Any, settings: Mapping[str, Any]) -> str:
    keys = settings["ARTICLE_TRANSLATION_ID"] or []
    keys = [keys] if isinstance(keys, str) else sorted(keys)
    return "\n".join(str(getattr(article, key, "")) for key in keys).strip()
