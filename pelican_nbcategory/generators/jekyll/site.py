"""The Jekyll adapter."""

import posixpath
import re
import time
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from datetime import datetime
from functools import cached_property
from pathlib import Path

from ...content.posts import Post
from ...content.taxonomy import Taxonomy, Term, get_term_key
from ...errors import UserError
from ...headers import front_matter
from ...headers.text_edits import FieldChange
from ..base import Redirect, TermPage
from ..field_values import Fields, deduplicate, get_string, load_timezone, parse_date
from ..front_matter_page import Page, TermField, find_ignored_category_key
from ..front_matter_site import FrontMatterSite
from ..location import SiteLocation
from ..redirect_fields import PlannedFiles, parse_header
from ..site_files import read_prefix, split_front_matter, walk_text_files
from .config import DRAFTS_DIRECTORY, POSTS_DIRECTORY, Defaults, JekyllConfig, override_values
from .permalink import Permalink
from .plugins import Plugins
from .redirects import get_output_file, plan_page_redirects, plan_post_redirects
from .terms import TERM_SYNTAXES, get_fixed_categories, read_categories, read_tags
from .values import is_truthy, is_unambiguous_date, parse_front_matter_date, to_string

_DATED_NAME = re.compile(r"(\d{2,4})-(\d\d?-\d\d?)-(.*)", re.S | re.A)
_OPENING_DELIMITER = re.compile(r"---[ \t]*\n")
_CLOSING_DELIMITER = re.compile(r"(?:---|\.\.\.)[ \t]*(?:\n|$)")
_OTHER_EXTENSIONS = ("html", "htm", "textile", "adoc", "asciidoc", "org", "rst")
_PERMALINK_SYNTAX = FieldChange("permalink", (), (), exact_key=True)


class JekyllSite(FrontMatterSite):
    name = "Jekyll"
    edited_keys = ("category", "categories", "tag", "tags", "permalink")
    has_known_urls = True
    splits_letter_case = True

    def __init__(self, location: SiteLocation) -> None:
        assert location.settings_file
        self._config = JekyllConfig(location.settings_file, location.content_directory)
        self._settings = settings = self._config.values
        self._plugins = Plugins(self._config)
        extensions = get_string(settings, "markdown_ext") or "markdown,mkdown,mkdn,mkd,md"
        self._markdown_extensions = extensions.lower().split(",")
        self._zone = load_timezone(settings.get("timezone"))
        self.uses_file_mtime = is_truthy(settings.get("show_drafts"))
        super().__init__(location, self._config.source, settings)

    @cached_property
    def _defaults(self) -> Defaults:
        return Defaults(self._config)

    @cached_property
    def _shared_categories(self) -> list[str]:
        """Those that every post has, as `blog` from blog/_posts. They are in URLs, but no label."""
        shared: set[str] | None = None
        for file in self.source_files:
            if not self._is_in_directory(file, DRAFTS_DIRECTORY):
                names = self._get_fixed_categories(file).keys()
                if not (shared := set(names) if shared is None else shared & names):
                    break
        return sorted(shared or ())

    # Reading

    def scan_source_files(self) -> list[Path]:
        for name in ("_defaults", "_shared_categories"):
            self.__dict__.pop(name, None)
        return list(filter(self._is_post_file, self._config.iter_post_files()))

    def get_fingerprint_inputs(self) -> object:
        return (
            self._defaults.scopes,
            self._shared_categories,
            sorted(self._plugins.gems),
            time.tzname,
        )

    def get_published_directories(self) -> list[Path]:
        config = self._config
        state_directory = self.location.root / self.options.state_directory
        paths = [
            p for p in (state_directory, *state_directory.parents) if config.source in p.parents
        ]
        is_copied = paths and all(config.accepts(path, path.parent) for path in paths)
        return (
            [config.output_directory, state_directory] if is_copied else [config.output_directory]
        )

    def reads_directory(self, directory: Path) -> bool:
        names = directory.parts[len(self._config.source.parts) :]
        return any(name.startswith("_") for name in names) or bool(self.list_paths())

    def is_post_path(self, path: str) -> bool:
        file = self.content_directory / path
        return self._config.is_post_file(file) and self._is_post_file(file)

    def get_skip_reason(self, path: str) -> str:
        file = self.content_directory / path
        if not (self._is_in_directory(file, POSTS_DIRECTORY) and read_prefix(file, 3) == "---"):
            return ""
        if self._config.is_post_file(file) and not _DATED_NAME.match(file.stem):
            return "Jekyll ignores it: start its name with a date, as YYYY-MM-DD-"
        return ""

    def create_category(self, name: str) -> Term:
        return self._create_term(Taxonomy.CATEGORY, name)

    def create_tag(self, name: str) -> Term:
        return self._create_term(Taxonomy.TAG, name)

    def parse_page(self, file: Path, text: str) -> Page:
        header, body = _parse_header(text)
        own, defaults = header or {}, self._defaults.get_values(file)
        fields = override_values(defaults, own)
        fixed = self._get_fixed_categories(file)
        categories = read_categories(own, defaults, fixed, self._shared_categories)
        tags = read_tags(own, fields)
        permalink = self._create_permalink(file, fields, categories.names)
        if placeholder := permalink.find_unknown_placeholder():
            reason = f"its `permalink` has :{placeholder}, so its URL cannot be predicted"
            categories, tags = (terms._replace(lock_reason=reason) for terms in (categories, tags))
        date = _get_date(file, fields)
        date = date and (date if date.tzinfo else date.replace(tzinfo=self._zone))
        is_future = date is not None and date.timestamp() > time.time()
        exclusions = {
            "show_drafts": self._is_in_directory(file, DRAFTS_DIRECTORY),
            "unpublished": not is_truthy(fields.get("published", True)),
            "future": is_future,
        }
        is_draft = any(exclusions[k] and not is_truthy(self._settings.get(k)) for k in exclusions)
        return Page(
            fields=own,
            body=body,
            status="draft" if is_draft else "published",
            categories=categories,
            tags=tags,
            title=get_string(fields, "title") or permalink.slug.replace("-", " "),
            date=date,
            lang=get_string(fields, "lang"),
            translation_id=get_string(fields, "ref", "lang-ref", "page_id") or permalink.slug,
            url=permalink.get_url(),
            url_has_category=permalink.has_category,
            has_editable_header=header is not None,
            is_html=file.suffix.lower() in (".html", ".htm"),
            is_cacheable=not is_future,
            header_warning=_get_header_warning(own, categories.names),
        )

    # Editing

    def validate_editing(self, taxonomies: Set[Taxonomy]) -> None:
        if taxonomies and (
            feature := next(self._plugins.iter_unsupported_features(taxonomies), "")
        ):
            raise self.create_unsupported_error(feature)

    def get_term_fields(self, path: str, taxonomy: Taxonomy) -> tuple[FieldChange, ...]:
        return TERM_SYNTAXES[taxonomy.plural], TERM_SYNTAXES[taxonomy]

    def pin_url(self, post: Post, text: str) -> FieldChange:
        own, permalink = self._read_permalink(post.path, text, [c.name for c in post.categories])
        if permalink.has_category and (
            name := next((c for c in permalink.categories if ":" in c), "")
        ):
            raise UserError(f"its URL cannot be pinned: the colon in “{name}” starts a placeholder")
        url = permalink.get_portable_url()
        if posixpath.splitext(url)[1] not in ("", permalink.output_ext):
            raise UserError(f"its URL cannot be pinned: Jekyll would take {url} for a file name")
        return TermField.read(_PERMALINK_SYNTAX, own.get("permalink")).create_change([url])

    # The production build

    def get_site_url(self) -> str:
        url, base_path = (get_string(self._settings, key) for key in ("url", "baseurl"))
        return f"{url.rstrip('/')}/{base_path.strip('/')}".rstrip("/") if "://" in url else ""

    def get_term_pages(self, posts: Sequence[Post]) -> list[TermPage]:
        if self._config.collection != "posts":  # `site.categories` and `site.tags` list only posts.
            return []
        published = [p for p in self.add_outside_posts(posts).values() if p.status == "published"]
        pages: list[TermPage] = []
        for taxonomy in Taxonomy:
            terms = dict.fromkeys(term for post in published for term in post.get_terms(taxonomy))
            pages += self._plugins.iter_term_pages(taxonomy, terms)
        return pages

    def get_slug_setting(self, taxonomy: Taxonomy) -> str:
        return "`slug_mode` in `jekyll-archives`"

    def find_output_conflict(self, before: Sequence[Post], after: Sequence[Post]) -> str:
        """Report a page that `after` would write over another post, term page or static file."""
        old_outputs, outputs = self._list_outputs(before), self._list_outputs(after)
        added = [output for output in outputs if output not in old_outputs]
        owners = dict(added) | dict(output for output in outputs if output in old_outputs)
        if added:
            owners |= self._list_page_outputs()
        for output_file, owner in added:
            if owners[output_file] != owner:
                url = output_file.removesuffix("index.html")
                return f"{owner} and {owners[output_file]} would share the URL {url}"
        return ""

    # References and redirects

    def list_site_files(self) -> Iterable[Path]:
        config = self._config
        files = walk_text_files(config.source, lambda path: path != config.output_directory)
        return {config.file, *files}

    def find_redirect_blocker(self, *, for_term_pages: bool) -> str | None:
        if "jekyll-redirect-from" in self._plugins.gems:
            return None
        return f"jekyll-redirect-from is not in `plugins` in {self._config.file.name}"

    def plan_redirects(
        self, moves: Sequence[Redirect], read_text: Callable[[Path], str | None], *, create: bool
    ) -> Mapping[Path, str | None]:
        if self.find_redirect_blocker(for_term_pages=False):
            return super().plan_redirects(moves, read_text, create=create)
        files, added_urls = PlannedFiles(read_text), {}
        for move in (move for move in moves if move.post_path and create):
            file = self.content_directory / move.post_path
            _, permalink = self._read_permalink(move.post_path, read_text(file) or "", ())
            if not permalink.is_certain():
                raise UserError(
                    f"Cannot redirect {move.post_path}: its URL depends on the machine that builds "
                    "the site. Set `timezone` in the configuration and write its `date` as "
                    "YYYY-MM-DD HH:MM, or use --keep-url"
                )
            added_urls[file] = move.old.url
        live_urls = {move.new.url for move in moves if move.new}
        plan_post_redirects(files, added_urls, self.source_files, live_urls)
        plan_page_redirects(files, self._config, moves, live_urls, create=create)
        return files.changes

    def _list_outputs(self, posts: Sequence[Post]) -> dict[tuple[str, str], None]:
        """Return an ordered set of each output file with a description of its source."""
        all_posts = self.add_outside_posts(posts).values()
        sources = [(post.url, post.path) for post in all_posts if post.status == "published"]
        # The planner reports terms that collide with each other.
        sources += [(page.location.url, "an archive page") for page in self.get_term_pages(posts)]
        return dict.fromkeys((get_output_file(url), owner) for url, owner in sources)

    def _list_page_outputs(self) -> dict[str, str]:
        """Return the source of each output file of a page or static text file, by that file."""
        config, outputs = self._config, {}

        def is_read(path: Path) -> bool:
            return path != config.output_directory and config.accepts(path, path.parent)

        for file in filter(is_read, walk_text_files(config.source, is_read)):
            path = file.relative_to(config.source).as_posix()
            fields = parse_header(read_prefix(file))
            if fields is not None and "redirect_to" in fields:
                continue
            url = get_string(fields or {}, "permalink") or path
            if fields is not None and url == path and self._get_output_ext(file, "") == ".html":
                stem = path.removesuffix(file.suffix)
                is_pretty = config.permalink.endswith("/") and file.stem != "index"
                url = stem + ("/" if is_pretty else ".html")
            outputs[get_output_file(url)] = path
        return outputs

    def _create_term(self, taxonomy: Taxonomy, name: str) -> Term:
        """Without archive pages, terms have no URL, and distinct terms cannot collide."""
        if self._plugins.has_archives(taxonomy):
            return Term(name, self._plugins.get_archive_slug(name))
        return Term(name, get_term_key(name).replace(" ", "-"))

    def _get_fixed_categories(self, file: Path) -> dict[str, str]:
        directory = (self._config.find_post_directory(file) or file).parent
        names = directory.parts[len(self._config.collections_directory.parts) :]
        return get_fixed_categories(names, self._defaults.get_values(file))

    def _read_permalink(
        self, path: str, text: str, categories: Sequence[str]
    ) -> tuple[Fields, Permalink]:
        file = self.content_directory / path
        own = self.parse_source(file, text).fields
        fields = override_values(self._defaults.get_values(file), own)
        return own, self._create_permalink(file, fields, categories)

    def _create_permalink(self, file: Path, fields: Fields, categories: Sequence[str]) -> Permalink:
        config, match = self._config, _DATED_NAME.match(file.stem)
        path = "/".join(file.parts[len(config.collections_directory.parts) :])
        own_template = get_string(fields, "permalink")
        slug = (match[3] if match else file.stem).rstrip(".")
        has_certain_date = not fields.get("date") or is_unambiguous_date(fields["date"])
        return Permalink(
            template=own_template or config.permalink,
            categories=deduplicate([*self._get_fixed_categories(file), *categories]),
            collection=config.collection,
            slug=to_string(fields["slug"]) if is_truthy(fields.get("slug")) else slug,
            path=path.removesuffix(file.suffix).replace(f"_{config.collection}", "", 1),
            output_ext=self._get_output_ext(file, own_template),
            date=_get_date(file, fields) if has_certain_date else None,
            zone=self._zone,
        )

    def _get_output_ext(self, file: Path, own_template: str) -> str | None:
        """Return None for an extension that a converter plugin may change."""
        if extension := posixpath.splitext(own_template)[1]:
            return extension
        is_html = file.suffix[1:].lower() in self._markdown_extensions or file.suffix == ".html"
        return ".html" if is_html else None

    def _is_in_directory(self, file: Path, name: str) -> bool:
        return (self._config.find_post_directory(file) or file).name == name

    def _is_post_file(self, file: Path) -> bool:
        if self._is_in_directory(file, POSTS_DIRECTORY) and not _DATED_NAME.match(file.stem):
            return False
        is_markup = file.suffix[1:].lower() in (*self._markdown_extensions, *_OTHER_EXTENSIONS)
        # In another collection, a file without front matter is a static file.
        return (is_markup and self._config.collection == "posts") or read_prefix(file, 3) == "---"


def _parse_header(text: str) -> tuple[Fields | None, str]:
    header = front_matter.find_front_matter(text)
    if header and not _OPENING_DELIMITER.match(text):
        raise ValueError("Jekyll reads only a YAML header, with its --- alone on the first line")
    if header and not _CLOSING_DELIMITER.match(text, header.start + len(header.source)):
        raise ValueError("Jekyll ends a header only at a line that is exactly ---")
    return split_front_matter(text, header)


def _get_date(file: Path, fields: Fields) -> datetime | None:
    if value := fields.get("date"):
        return parse_front_matter_date(value)
    if not (match := _DATED_NAME.match(file.stem)):
        return None
    century = "" if len(match[1]) > 2 else "19" if match[1] >= "69" else "20"
    return parse_date(f"{century}{match[1]}-{match[2]}", None)


def _get_header_warning(own: Fields, categories: Sequence[str]) -> str:
    if isinstance(value := own.get("categories"), str) and ", " in value:
        return "Jekyll splits its categories at spaces, not at commas: put them in [brackets]"
    if not categories and (key := find_ignored_category_key(own)):
        return f"Jekyll takes no category from “{key}”: the key is “categories”, in lower case"
    return ""
