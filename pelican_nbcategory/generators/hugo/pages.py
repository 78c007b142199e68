"""Read Hugo's pages, and decide which of them are posts."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from ...content.posts import Post, Status
from ...content.taxonomy import Taxonomy, Term
from ...headers.text_edits import FieldChange
from ..field_values import Fields, as_list, as_mapping, get_string
from ..front_matter_page import Page, PageTerms, TermField, find_ignored_category_key
from .config import HugoConfig
from .content_tree import ContentPath, ContentRules, ContentTree
from .metadata import MetadataResolver, PageMetadata, get_own_fields, parse_header, read_own_fields
from .permalinks import UnknownUrlError, UrlBuilder
from .term_pages import TermPages
from .values import to_string

_DATE_SECTION = re.compile(r"(?:19|20)\d\d(?:[-_]?\d\d){0,2}")


class PageReader:
    """Reads pages in the context of one scan of the content."""

    def __init__(self, config: HugoConfig, rules: ContentRules) -> None:
        self._config, self._rules = config, rules
        self.tree = ContentTree(rules)
        self._resolver = MetadataResolver(config, self.tree)
        self.term_pages = TermPages(rules, self._resolver)
        paths = (paths[0] for paths in self.tree.paths_by_file.values())
        page_counts = Counter(path.section for path in paths if not path.is_branch)
        # Whether the posts are at the top level, where other sites keep pages like "about".
        self._is_flat = page_counts[""] >= max(page_counts.values(), default=0)

    def get_fingerprint_inputs(self) -> object:
        """Return all that one file can change about how another is read."""
        file_slugs = self.term_pages.get_file_slugs()
        cascades = {
            page_id: fields.get("cascade")
            for page_id, fields in self._resolver.branch_fields.items()
            if page_id not in file_slugs or "cascade" in fields
        }
        slugs = {page_id: slug for page_id, slug in file_slugs.items() if slug}
        files = list(map(str, [*self.tree.resource_files, *self.tree.shadowed_paths]))
        return cascades, slugs, files, self._is_flat

    def parse_page(self, file: Path, text: str) -> Page:
        header, body = parse_header(text)
        own = get_own_fields(header, text)
        page, *copies = (self._resolver.resolve(path, own) for path in self.get_paths(file))
        categories, tags = (
            self._read_terms(taxonomy, page, copies, header or {}, own) for taxonomy in Taxonomy
        )
        warning = ""
        key = self._config.taxonomy_keys[page.path.lang, Taxonomy.CATEGORY]
        lacks_category = key and page.kind == "page" and not categories.names
        if lacks_category and (ignored_key := find_ignored_category_key(own)):
            advice = categories.lock_reason or f"the key is “{key}”, with a name or a list of names"
            warning = f"Hugo takes no category from “{ignored_key}”: {advice}"
        is_post = page.kind == "page" and bool(categories.names or warning or self._is_post(page))
        is_unpublished = self.tree.is_unpublished(file)
        status = _get_status(page) if is_post and not is_unpublished else "skip"
        url, lock_reason = ("", "") if is_unpublished else self._get_url(page)
        if "sites" in page.fields:
            lock_reason = "its `sites` key is not supported"
        return Page(
            fields=own,
            body=body,
            status=status,
            categories=categories,
            tags=tags,
            title=get_string(page.fields, "title") or "".join(page.path.segments[-1:]).lower(),
            date=page.date,
            lang=page.path.lang,
            translation_id=get_string(page.fields, "translationkey") or page.path.logical_path[1:],
            url=url if status != "skip" or page.publishes_terms else "",
            has_editable_header=header is not None,
            is_html=self._rules.extensions.get(file.suffix[1:].lower()) == "text/html",
            is_cacheable=not page.depends_on_time,
            header_warning=warning,
            lock_reason=lock_reason,
        )

    def exclude_non_post_sections(
        self, posts: list[Post], files: Sequence[Path]
    ) -> tuple[list[Post], dict[str, int]]:
        """`files` has the file of each post."""
        indices_by_section = defaultdict(list)
        for post_index, post in enumerate(posts):
            file = files[post_index]
            path = self.get_paths(file)[0]
            if not (path.is_branch or self.tree.is_unpublished(file) or post.read_error):
                indices_by_section[path.section].append(post_index)
        categorized_sections = {
            section
            for section, indices in indices_by_section.items()
            if any(posts[index].categories or posts[index].header_warning for index in indices)
        }
        if not categorized_sections:
            return posts, {}
        posts, page_counts = list(posts), {}
        for section, indices in indices_by_section.items():
            # A directory named after a year is part of one archive, not a kind of page.
            if section in categorized_sections or _DATE_SECTION.fullmatch(section):
                continue
            included = [index for index in indices if posts[index].status != "skip"]
            # With `mainSections`, `parse_page` has already skipped the pages that it omits.
            if any(self._has_main_sections(files[index]) for index in included):
                continue
            for index in included:
                post = posts[index]
                url = "" if post.status == "draft" else post.url
                posts[index] = post._replace(status="skip", url=url)
            if section or included:
                page_counts[section or "/"] = len(indices)
        return posts, page_counts

    def iter_used_terms(self, posts: Mapping[Path, Post]) -> Iterator[tuple[Taxonomy, Term, str]]:
        """Yield each term that a published page has, with the page's language."""
        yield from self._iter_cascaded_terms()
        for file, post in posts.items():
            if (post.categories or post.tags) and self._publishes_terms(file, post):
                for path in self.get_paths(file):
                    for taxonomy in Taxonomy:
                        yield from ((taxonomy, t, path.lang) for t in post.get_terms(taxonomy))

    def swap_ambiguous_files(self, posts: Mapping[Path, Post]) -> dict[Path, Post]:
        """Return `posts` as they would be if Hugo chose the other of two files for one page."""
        swapped = dict(posts)
        for file in {file for files in self.tree.ambiguous_files for file in files} & posts.keys():
            page = self._resolver.resolve(self.get_paths(file)[0], read_own_fields(file))
            is_published = self.tree.is_unpublished(file) and page.publishes_terms
            swapped[file] = posts[file]._replace(status="published" if is_published else "draft")
        return swapped

    def get_paths(self, file: Path) -> list[ContentPath]:
        """A file outside the content tree is read as a top-level page."""
        default = ContentPath((file.stem,), self._config.default_lang)
        return self.tree.get_paths(file) or [default]

    def _publishes_terms(self, file: Path, post: Post) -> bool:
        if self.tree.is_unpublished(file) and file not in self.tree.shadowed_paths:
            # A page resource gives terms even if the page that owns it is a draft.
            page = self._resolver.resolve(self.get_paths(file)[0], read_own_fields(file))
            return page.publishes_terms
        return post.status in ("published", "hidden") or (post.status == "skip" and bool(post.url))

    def _has_main_sections(self, file: Path) -> bool:
        lang = self.get_paths(file)[0].lang
        return bool(self._config.get_main_sections(lang))

    def _is_post(self, page: PageMetadata) -> bool:
        """Return whether a regular page without a category is expected to have one."""
        lang, section = page.path.lang, page.path.section
        page_type = get_string(page.fields, "type").lower()
        if main_sections := self._config.get_main_sections(lang):
            return (page_type or section) in main_sections or section in main_sections
        if not section:
            return self._is_flat
        other_sections = ("page", "pages", *self._config.get_taxonomies(lang).values())
        return section not in other_sections and page_type != "page"

    def _get_url(self, page: PageMetadata) -> tuple[str, str]:
        """Return the URL, or its pattern if it is unknown, and why an edit could change it."""
        try:
            return UrlBuilder(self._resolver, page).get_url(), ""
        except UnknownUrlError as error:
            if page.date_source == ":git":
                return error.pattern, "`frontmatter` takes the date in its URL from the last commit"
            return error.pattern, ""

    def _read_terms(
        self,
        taxonomy: Taxonomy,
        page: PageMetadata,
        copies: Sequence[PageMetadata],
        header: Fields,
        own: Fields,
    ) -> PageTerms:
        """`copies` are the other pages that mounts make of the same file."""
        key = self._config.taxonomy_keys[page.path.lang, taxonomy]
        if not key:
            return PageTerms(lock_reason=describe_missing_taxonomy(taxonomy))
        value = page.params.get(key)
        if _is_nested(value):
            return PageTerms(lock_reason=f"Hugo ignores “{key}” if it has a nested list or table")
        field = TermField.read(create_syntax(key), value, to_string)
        lock_reason = ""
        if key in as_mapping(own.get("params")):
            lock_reason = f"its {key} are under “params”, where they cannot be edited"
        elif key not in own:
            field = field.as_inherited()
        if sum(name.lower() == key for name in header) > 1:
            lock_reason = f"its header has “{key}” twice, in different letter case"
        if any(
            copy.params.get(self._config.taxonomy_keys[copy.path.lang, taxonomy]) != value
            for copy in copies
        ):
            lock_reason = f"`module.mounts` or `contentDir` gives it several sets of {key}"
        return PageTerms.from_field(field, lock_reason)

    def _iter_cascaded_terms(self) -> Iterator[tuple[Taxonomy, Term, str]]:
        """Yield the terms that cascades give to the list pages that have no file."""
        resolver = self._resolver
        for lang in filter(self._config.is_language_enabled, self._config.languages):
            sections = {
                path.section
                for paths in self.tree.paths_by_file.values()
                for path in paths
                if path.lang == lang
            }
            for section in sorted({"", *sections, *self._config.get_taxonomies(lang).values()}):
                path = ContentPath((section,) if section else (), lang, is_branch=True)
                if (path.logical_path, lang) in resolver.branch_fields:
                    continue
                page = resolver.resolve(path, {})
                if page.publishes_terms and self._config.is_kind_enabled(lang, page.kind):
                    for taxonomy in Taxonomy:
                        for name in self._read_terms(taxonomy, page, (), {}, {}).names:
                            yield taxonomy, self.term_pages.create_term(taxonomy, name), lang


def create_syntax(key: str) -> FieldChange:
    return FieldChange(key, (), (), as_list=True)


def _is_nested(value: object) -> bool:
    return any(isinstance(item, list | dict) for item in as_list(value))


def describe_missing_taxonomy(taxonomy: Taxonomy) -> str:
    return f"the site's “taxonomies” setting has no {taxonomy}"


def _get_status(page: PageMetadata) -> Status:
    if page.get_build_option("render") in ("never", "link"):
        return "skip"
    if page.is_draft:
        return "draft"
    return "hidden" if page.get_build_option("list") == "never" else "published"
