"""The files that Pelican writes for a set of posts. A build fails if two of them share a path."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from functools import cache
from operator import attrgetter
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from pelican import urlwrappers
from pelican.contents import Page
from pelican.paginator import Paginator
from pelican.readers import default_metadata

from ...content.posts import Post
from ...content.taxonomy import Taxonomy, Term
from ...filesystem import read_source, to_posix_path
from ..base import OutputLocation, TermPage
from . import internals
from .articles import ArticleConverter, get_name, is_nesting_class
from .reader import SiteReader
from .sources import SourceFinder

_FEED_SETTINGS = ("FEED_ATOM", "FEED_RSS")
_OVERRIDING_PAGE = "a page that replaces it"
_POST_ATTRIBUTES: dict[str, Callable[[Post], Any]] = {
    Taxonomy.CATEGORY: attrgetter("categories"),
    Taxonomy.TAG: attrgetter("tags"),
    "author": attrgetter("authors"),
}
_MAX_HEADER_BYTES = 65_536


class _OutputFile(NamedTuple):
    path: str
    description: str


class OutputModel:
    """`settings` are those of `reader`, or of one of its subsites."""

    def __init__(self, reader: SiteReader, settings: dict[str, Any]) -> None:
        self._reader, self._settings = reader, settings
        is_main_site = settings is reader.settings
        self._converter = reader.converter if is_main_site else ArticleConverter(settings)
        self._nests_categories = is_nesting_class(reader.category_class)
        self._wrapper_classes: dict[str, type] = {
            Taxonomy.CATEGORY: reader.category_class,
            Taxonomy.TAG: urlwrappers.Tag,
            "author": urlwrappers.Author,
        }
        self._get_pages = cache(self._compute_pages)
        # more-categories calls the category "None" if Pelican supplies no default.
        fallback = "None" if self._nests_categories else ""
        self._default_category = get_name(default_metadata(settings).get("category")) or fallback

    def get_term_pages(self, listed_posts: Sequence[Post]) -> Iterator[TermPage]:
        """Omit a term page that a page replaces with `Save_as`, since it outlives the term."""
        replaced_paths = {page.path for page in self._read_pages(only_overriding=True)}
        for taxonomy in Taxonomy:
            for name, post_count in self._count_posts(taxonomy, listed_posts).items():
                term = self._create_term(taxonomy, name)
                for number, location in enumerate(self._get_pages(taxonomy, name, post_count), 1):
                    if location.save_as not in replaced_paths:
                        yield TermPage(taxonomy, term, location, page_number=number)
                for location in self._get_feeds(taxonomy, name):
                    yield TermPage(taxonomy, term, location, is_feed=True)

    def find_conflict(self, before: Sequence[Post], after: Sequence[Post]) -> str:
        """Describe a conflict that the change causes. Drafts count, as they will be published."""
        if not self._can_add_files(before, after):
            return ""
        existing_files, planned_files = set(self._list_files(before)), self._list_files(after)
        new_files = [file for file in planned_files if file not in existing_files]
        if not new_files:
            return ""
        writers = defaultdict(list)  # by path; a directory's path ends in a slash
        for path, description in (*planned_files, *self._read_pages()):
            writers[path].append(description)
            while path := path.rpartition("/")[0]:
                writers[f"{path}/"].append(description)
        existing_paths = {file.path for file in existing_files}
        for path, description in new_files:
            conflicting_paths = (path, f"{path}/", *map(str, PurePosixPath(path).parents))
            others = [writer for key in conflicting_paths for writer in writers[key]]
            others.remove(description)
            if others and (path in existing_paths or others != [_OVERRIDING_PAGE]):
                return (
                    f"{description} and {others[0]} would both be written to {path}, "
                    "which stops Pelican"
                )
        return ""

    def _can_add_files(self, before: Sequence[Post], after: Sequence[Post]) -> bool:
        """A quick test for the common edit, which moves posts between existing listings."""
        if len(before) != len(after):
            return True
        pairs = [pair for pair in zip(before, after, strict=True) if pair[0] is not pair[1]]
        if any((old.save_as, old.status) != (new.save_as, new.status) for old, new in pairs):
            return True
        for taxonomy in Taxonomy:
            if all(old.get_terms(taxonomy) == new.get_terms(taxonomy) for old, new in pairs):
                continue
            old_counts = self._count_posts(taxonomy, _select_written_posts(before))
            for name, count in self._count_posts(taxonomy, _select_written_posts(after)).items():
                if name not in old_counts or (
                    self._get_pages(taxonomy, name, count)
                    != self._get_pages(taxonomy, name, old_counts[name])
                ):
                    return True
        return False

    def _list_files(self, posts: Sequence[Post]) -> list[_OutputFile]:
        posts = _select_written_posts(posts)
        files = [(post.save_as, post.path) for post in posts if post.save_as]
        for kind in self._wrapper_classes:
            # Names with one slug are one listing to Pelican.
            post_counts = self._count_posts(kind, posts)
            names = {self._get_wrapper(kind, n).slug: n for n in sorted(post_counts, reverse=True)}
            for name in names.values():
                pages = self._get_pages(kind, name, post_counts[name])
                locations = (*pages, *self._get_feeds(kind, name))
                files += [(location.save_as, f"the {kind} {name}") for location in locations]
        files += self._list_site_wide_files(posts)
        return [_OutputFile(to_posix_path(path), description) for path, description in files]

    def _list_site_wide_files(self, posts: Sequence[Post]) -> Iterator[tuple[str, str]]:
        settings = self._settings
        for feed in _FEED_SETTINGS:
            for key in (feed, feed.replace("_", "_ALL_")):
                if settings.get(key):
                    yield str(settings[key]), key
            if pattern := settings.get(key := f"TRANSLATION_{feed}"):
                yield from {(str(pattern).format(lang=post.lang), key) for post in posts}
        for template in settings["DIRECT_TEMPLATES"]:
            if save_as := settings.get(f"{template.upper()}_SAVE_AS", f"{template}.html"):
                for page in self._paginate(OutputLocation("", str(save_as)), template, len(posts)):
                    yield page.save_as, f"the {template} page"
        for key in (f"{period}_ARCHIVE_SAVE_AS" for period in ("YEAR", "MONTH", "DAY")):
            if pattern := settings[key]:
                dates = (datetime.fromisoformat(p.calendar_date) for p in posts if p.calendar_date)
                yield from {(str(pattern).format(date=date), key) for date in dates}
        for path in settings["TEMPLATE_PAGES"].values():
            yield str(path), "TEMPLATE_PAGES"

    def _count_posts(self, kind: str, posts: Iterable[Post]) -> dict[str, int]:
        """Return, for each category, tag or author name, the number of posts on its listing."""
        name_lists: Counter[tuple[str, ...]] = Counter()
        for values, post_count in Counter(map(_POST_ATTRIBUTES[kind], posts)).items():
            name_lists[self._get_listed_names(kind, values)] += post_count
        slugs = {n: self._get_wrapper(kind, n).slug for names in name_lists for n in names}
        slug_counts: Counter[str] = Counter()
        for names, post_count in name_lists.items():
            # Pelican lists a post once for each of its tags that has the slug.
            listed_slugs = [slugs[name] for name in names]
            for slug in set(listed_slugs) if kind == Taxonomy.CATEGORY else listed_slugs:
                slug_counts[slug] += post_count
        return {name: slug_counts[slug] for name, slug in slugs.items()}

    def _get_listed_names(self, kind: str, values: tuple[Any, ...]) -> tuple[str, ...]:
        """`values` are one post's terms or authors."""
        if kind == "author":
            return values
        if kind == Taxonomy.CATEGORY:
            if not values and self._default_category:
                values = (self._create_term(Taxonomy.CATEGORY, self._default_category),)
            if not self._nests_categories:
                values = values[:1]
        return tuple(name for term in values for name in (*term.ancestor_names, term.name))

    def _create_term(self, taxonomy: Taxonomy, name: str) -> Term:
        if taxonomy is Taxonomy.TAG:
            return self._converter.create_tag(name)
        return self._converter.create_category(name, self._reader.category_class)

    def _get_wrapper(self, kind: str, name: str) -> Any:
        return self._converter.get_wrapper(name, self._wrapper_classes[kind])

    def _compute_pages(self, kind: str, name: str, post_count: int) -> list[OutputLocation]:
        if not self._settings[f"{kind.upper()}_SAVE_AS"]:
            return []
        wrapper = self._get_wrapper(kind, name)
        with internals.suppress_logging():
            location = OutputLocation(str(wrapper.url or wrapper.save_as), str(wrapper.save_as))
        return self._paginate(location, kind, post_count)

    def _get_feeds(self, kind: str, name: str) -> Iterator[OutputLocation]:
        for key in (f"{kind.upper()}_{feed}" for feed in _FEED_SETTINGS):
            if pattern := self._settings.get(key):
                patterns = (self._settings.get(f"{key}_URL") or pattern, pattern)
                slug = self._get_wrapper(kind, name).slug
                yield OutputLocation(*(str(pattern).format(slug=slug) for pattern in patterns))

    def _paginate(
        self, location: OutputLocation, template: str, post_count: int
    ) -> list[OutputLocation]:
        settings = self._settings
        if template not in settings["PAGINATED_TEMPLATES"]:
            return [location]
        page_size = settings["PAGINATED_TEMPLATES"][template] or settings["DEFAULT_PAGINATION"]
        items = range(max(post_count, 1))
        paginator = Paginator(location.save_as, location.url, items, settings, page_size)
        pages = map(paginator.page, paginator.page_range)
        return [OutputLocation(page.url, page.save_as) for page in pages]

    def _read_pages(self, *, only_overriding: bool = False) -> list[_OutputFile]:
        generator, files = self._reader.generator, []
        for path in SourceFinder(generator, "PAGE").list_paths():
            # Pelican drops a page on any error.
            with suppress(Exception), self._reader.activate(), internals.suppress_logging():
                header = read_source(self._reader.content_directory / path, _MAX_HEADER_BYTES)
                if not only_overriding or b"save_as" in header.lower():
                    page = generator.readers.read_file(generator.path, path, Page, context={})
                    is_overriding, save_as = "save_as" in page.metadata, page.save_as
                    if save_as and (is_overriding or not only_overriding):
                        description = _OVERRIDING_PAGE if is_overriding else path
                        files.append(_OutputFile(to_posix_path(save_as), description))
        return files


def _select_written_posts(posts: Iterable[Post]) -> list[Post]:
    return [post for post in posts if not post.read_error and post.status != "skip"]


def select_listed_posts(posts: Iterable[Post], default_lang: str) -> list[Post]:
    """Return the posts that term pages list: those that are published and not translations."""
    published = [post for post in posts if post.status == "published"]
    originals = {post.translation_id for post in published if post.lang == default_lang} - {""}
    return [p for p in published if p.lang == default_lang or p.translation_id not in originals]
