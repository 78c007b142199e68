"""Work out what a set of post edits does to the published site. Edits and undo share this."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from ..content.posts import Post
from ..content.taxonomy import Taxonomy, Term, TermId, get_term_key
from ..errors import UserError, describe_error
from ..generators.base import OutputLocation, Redirect, Reference, TermPage
from .change_set import ChangeSet, FileChange, PostEdit, UrlChange, UrlChangeError, UrlPolicy
from .references import RemovedName, find_name_references, find_url_references, read_site_text
from .requests import Successors
from .snapshot import SiteSnapshot

_UNKNOWN_URLS = (
    "The generator of this directory is unknown, so URLs were not checked. If its permalinks or "
    "listing pages use categories or tags, their URLs change"
)


class SideEffectAnalyzer:
    """Compares the production build before and after `change_set.edits`, and fills in the rest."""

    def __init__(
        self, snapshot: SiteSnapshot, change_set: ChangeSet, successors: Successors
    ) -> None:
        self._snapshot, self._generator = snapshot, snapshot.generator
        self._change_set, self._successors = change_set, successors
        self._edits = change_set.edits
        self._term_edits = [edit for edit in self._edits if edit.changed_taxonomies]
        self._emptied_urls: list[str] = []
        self._before: list[Post] = []
        self._after: list[Post] = []
        if self._term_edits or any(edit.changes_url for edit in self._edits):
            self._load_posts()
        change_set.url_changes = [
            UrlChange(edit.post, edit.edited_post.url) for edit in self._edits if edit.changes_url
        ]

    def create_url_change_error(self, url_changes: Sequence[UrlChange]) -> UrlChangeError:
        can_redirect = not self._generator.find_redirect_blocker(for_term_pages=False)
        policies: list[UrlPolicy] = ["keep", "redirect", "change"]
        return UrlChangeError(url_changes, [p for p in policies if p != "redirect" or can_redirect])

    def reject_output_conflict(self) -> None:
        if self._before and (
            conflict := self._generator.find_output_conflict(self._before, self._after)
        ):
            raise UserError(f"Nothing was changed: {conflict}")

    def reject_term_collisions(self) -> None:
        """Refuse if distinct terms would start to share a page, now or once a draft is public."""
        page_pairs = [(self._pages_before, self._pages_after)]
        if any(e.post.status == "draft" and _get_gained_terms(e) for e in self._term_edits):
            before, after = (
                list(
                    self._generator.get_term_pages([p._replace(status="published") for p in posts])
                )
                for posts in (_get_readable(self._before), _get_readable(self._after))
            )
            page_pairs.append((before, after))
        for pages_before, pages_after in page_pairs:
            owners_before = _group_by_url(pages_before)
            for url, owners in _group_by_url(pages_after).items():
                if len(owners) > 1 and not owners.keys() <= owners_before[url].keys():
                    raise UserError(self._describe_collision(url, list(owners.values())))

    def find_removed_pages(self) -> None:
        change_set = self._change_set
        if self._term_edits and not self._generator.has_known_urls:
            change_set.warnings.append(_UNKNOWN_URLS)
        remaining_urls = {page.location.url for page in self._pages_after}
        removed = {
            page.location.url: page
            for page in self._pages_before
            if page.location.url not in remaining_urls
        }
        change_set.removed_pages = sorted(
            removed.values(), key=lambda page: (page.is_feed, page.term.key, page.page_number)
        )
        self._warn_about_remaining_pages()

    def plan_redirects(self, url_policy: UrlPolicy, *, update_existing: bool = True) -> None:
        """Add the file changes that create redirects, or that keep existing ones correct."""
        change_set, generator = self._change_set, self._generator
        post_moves = [
            Redirect(_get_location(edit.post), _get_location(edit.edited_post), edit.post.path)
            for edit in self._edits
            if edit.changes_url
        ]
        page_moves = [self._get_page_move(p) for p in change_set.removed_pages if not p.is_feed]
        post_blocker = post_moves and generator.find_redirect_blocker(for_term_pages=False)
        page_blocker = page_moves and generator.find_redirect_blocker(for_term_pages=True)
        moves = post_moves + ([] if page_blocker else page_moves)
        redirects = [move for move in moves if move.new is not None]
        if url_policy != "redirect":
            change_set.can_redirect = bool(redirects) and not post_blocker
            if update_existing and (post_moves or page_moves):
                self._add_redirect_files(post_moves + page_moves, create=False)
            return
        if blocker := post_blocker or (not post_moves and page_blocker):
            raise UserError(f"Nothing was changed, because redirects cannot be written: {blocker}")
        if page_blocker:
            change_set.warnings.append(f"Term pages cannot be redirected: {page_blocker}")
        change_set.warnings += [
            f"{move.old.url} is not redirected, because no page replaces it"
            for move in moves
            if move.new is None
        ]
        change_set.warnings += [
            f"{url} is not redirected, because it is still a page" for url in self._emptied_urls
        ]
        if moves:
            self._add_redirect_files(moves, create=bool(redirects))
        change_set.redirects = redirects

    def find_references(self) -> None:
        """List the references to removed URLs and names. Refuse if one would stop the build."""
        change_set, generator = self._change_set, self._generator
        urls = [url_change.post.url for url_change in change_set.url_changes]
        urls += [page.location.url for page in change_set.removed_pages] + self._emptied_urls
        names = self._find_removed_names()
        if not urls and not names:
            return
        content_directory = self._snapshot.site.content_directory
        posts = [*self._snapshot.posts, *self._snapshot.other_posts]
        post_files = [content_directory / p.path for p in posts if p.status != "skip"]
        files = {*(content_directory / p.path for p in posts), *generator.list_site_files()}
        planned = {change.file: change for change in change_set.file_changes}
        texts = {
            file: text
            for file in files
            if (text := planned[file].after if file in planned else read_site_text(file))
        }
        references = [
            *generator.find_term_references(texts, change_set.removed_pages),
            *find_url_references(texts, urls, generator.get_site_url()),
            *find_name_references(texts, post_files, names),
        ]
        by_line: dict[tuple[Path, int], Reference] = {}
        for reference in sorted(references, key=lambda reference: not reference.stops_build):
            if not _is_added_line(reference, planned.get(reference.file)):
                by_line.setdefault((reference.file, reference.line), reference)
        change_set.references = sorted(by_line.values())
        if fatal := [reference for reference in change_set.references if reference.stops_build]:
            root = generator.location.root
            lines = ", ".join(
                f"{file.relative_to(root, walk_up=True).as_posix()}:{line} ({target})"
                for file, line, target, _ in fatal
            )
            raise UserError(
                f"Nothing was changed: {generator.name} would fail to build, because a page that "
                f"this change removes is referenced at {lines}. Change those references first"
            )

    def _load_posts(self) -> None:
        """Read the files outside `site.posts` only if they can affect the comparison."""
        snapshot = self._snapshot
        edited_posts = {edit.post.path: edit.edited_post for edit in self._edits}
        self._before = list(snapshot.posts)
        self._after = [edited_posts.pop(post.path, post) for post in self._before]
        if (
            edited_posts
            or any(edit.changes_url for edit in self._edits)
            or snapshot.site.excluded_count  # Excluded posts count towards pagination.
            or _collect_terms_by_language(self._before) != _collect_terms_by_language(self._after)
        ):
            self._before += snapshot.other_posts
            self._after += [edited_posts.get(post.path, post) for post in snapshot.other_posts]

    @cached_property
    def _pages_before(self) -> list[TermPage]:
        return list(self._generator.get_term_pages(self._before)) if self._term_edits else []

    @cached_property
    def _pages_after(self) -> list[TermPage]:
        return list(self._generator.get_term_pages(self._after)) if self._term_edits else []

    def _describe_collision(self, url: str, pages: Sequence[TermPage]) -> str:
        terms = " and ".join(f"the {page.taxonomy} {page.term.name}" for page in pages)
        setting = self._generator.get_slug_setting(pages[0].taxonomy)
        advice = f", or separate them with {setting}" if setting else ""
        return f"Nothing was changed: {terms} would share the page {url}. Use another name{advice}"

    def _warn_about_remaining_pages(self) -> None:
        """Name each page that outlives its term, because a file or another term still has it."""
        remaining_keys = _collect_keys(_get_published(self._after))
        removed_keys = _collect_keys(_get_published(self._before)) - remaining_keys
        owners_after = _group_by_url(self._pages_after) if removed_keys else {}
        for page in self._pages_before:
            url, term_id = page.location.url, (page.taxonomy, page.term.key)
            if term_id not in removed_keys or url not in owners_after:
                continue
            others = [owner.term.name for key, owner in owners_after[url].items() if key != term_id]
            if others:
                warning = f"{url} remains, for the posts of {' and '.join(others)}"
            else:
                warning = f"{url} is still written, but no longer lists these posts"
                self._emptied_urls.append(url)
                if sources := [post.path for post in self._after if post.url == url]:
                    warning += f". Move or delete its file, {sources[0]}"
            if warning not in self._change_set.warnings:
                self._change_set.warnings.append(warning)

    def _get_page_move(self, page: TermPage) -> Redirect:
        """Target the first page of the same term if it remains, or else of its successor."""
        for taxonomy, key in ((page.taxonomy, page.term.key), *self._find_successors(page)):
            if candidates := self._first_pages_after.get((taxonomy, key)):
                new_page = next((p for p in candidates if p.lang == page.lang), candidates[0])
                return Redirect(page.location, new_page.location, old_page=page, new_page=new_page)
        return Redirect(page.location, None, old_page=page)

    def _find_successors(self, page: TermPage) -> list[TermId]:
        """Return the renamed term, or else the terms that its posts gain, most common first."""
        if successor := self._successors.get((page.taxonomy, page.term.key)):
            return [(successor[0], get_term_key(successor[1]))]
        gained = self._gained_terms_by_old_term
        # No post states the default category.
        counts = gained.get((page.taxonomy, page.term.key), gained[page.taxonomy, ""])
        return [term_id for term_id, _ in counts.most_common()]

    @cached_property
    def _gained_terms_by_old_term(self) -> defaultdict[TermId, Counter[TermId]]:
        """The key "" stands for posts that had no category."""
        counts: defaultdict[TermId, Counter[TermId]] = defaultdict(Counter)
        for edit in self._term_edits:
            lost_keys = _collect_keys([edit.post]) - _collect_keys([edit.edited_post])
            if not edit.post.categories:
                lost_keys.add((Taxonomy.CATEGORY, ""))
            for term_id in lost_keys:
                counts[term_id].update(_get_gained_terms(edit))
        return counts

    @cached_property
    def _first_pages_after(self) -> dict[TermId, list[TermPage]]:
        pages = defaultdict(list)
        for page in self._pages_after:
            if not page.is_feed and page.page_number == 1:
                pages[page.taxonomy, page.term.key].append(page)
        return pages

    def _add_redirect_files(self, moves: Sequence[Redirect], *, create: bool) -> None:
        change_set = self._change_set
        changes = {change.file: change for change in change_set.file_changes}

        def read_text(file: Path) -> str | None:
            return changes[file].after if file in changes else _read_exact_text(file)

        for file, text in self._generator.plan_redirects(moves, read_text, create=create).items():
            before = changes[file].before if file in changes else _read_exact_text(file)
            changes[file] = FileChange(file, before, text)
        change_set.file_changes = [c for c in changes.values() if c.before != c.after]
        content_directory = self._snapshot.site.content_directory
        change_set.edits = [
            edit._replace(after=changes[content_directory / edit.post.path].after or "")
            for edit in change_set.edits
        ]

    def _find_removed_names(self) -> list[RemovedName]:
        """Return the spellings and slugs that published posts no longer have."""
        terms_after = _collect_terms(_get_published(self._after))
        keys_after = _collect_keys(_get_published(self._after))
        slugs_after = {(taxonomy, term.slug) for taxonomy, term in terms_after}
        removed = [t for t in _collect_terms(_get_published(self._before)) if t not in terms_after]
        removed += [
            (page.taxonomy, page.term)
            for page in self._change_set.removed_pages
            if (page.taxonomy, page.term.key) not in keys_after and page.page_number == 1
        ]
        names = []
        for taxonomy, term in removed:
            description = f"the {taxonomy} {term.name}"
            is_respelled = (taxonomy, term.key) in keys_after
            names.append(RemovedName(term.name, description, is_respelled))
            if not is_respelled and (taxonomy, term.slug) not in slugs_after:
                names.append(RemovedName(term.slug, description))
        return names


def _get_gained_terms(edit: PostEdit) -> list[TermId]:
    old_keys = _collect_keys([edit.post])
    term_ids = [(taxonomy, term.key) for taxonomy, term in _collect_terms([edit.edited_post])]
    return [term_id for term_id in term_ids if term_id not in old_keys]


def _get_location(post: Post) -> OutputLocation:
    return OutputLocation(post.url, post.save_as)


def _get_readable(posts: Iterable[Post]) -> list[Post]:
    return [post for post in posts if not post.read_error]


def _get_published(posts: Iterable[Post]) -> list[Post]:
    return [p for p in posts if p.status == "published" or (p.status == "skip" and p.url)]


def _collect_terms(posts: Sequence[Post]) -> dict[tuple[Taxonomy, Term], None]:
    """Return an ordered set of each spelling of each term of `posts`."""
    categories = {term: None for post in posts for term in post.categories}
    tags = {term: None for post in posts for term in post.tags}
    return {(Taxonomy.CATEGORY, term): None for term in categories} | {
        (Taxonomy.TAG, term): None for term in tags
    }


def _collect_terms_by_language(posts: Iterable[Post]) -> set[tuple[str, Taxonomy, Term]]:
    published = _get_published(posts)
    return {(p.lang, t, term) for t in Taxonomy for p in published for term in p.get_terms(t)}


def _collect_keys(posts: Sequence[Post]) -> set[TermId]:
    return {
        (taxonomy, key)
        for taxonomy, term in _collect_terms(posts)
        for key in (term.key, *term.ancestor_keys)
    }


def _group_by_url(pages: Iterable[TermPage]) -> defaultdict[str, dict[TermId, TermPage]]:
    owners: defaultdict[str, dict[TermId, TermPage]] = defaultdict(dict)
    for page in pages:
        if not page.is_feed and page.page_number == 1:
            owners[page.location.url][page.taxonomy, page.term.key] = page
    return owners


def _is_added_line(reference: Reference, change: FileChange | None) -> bool:
    """Return whether the change itself writes the line, as it does for a redirect."""
    if change is None or change.after is None:
        return False
    line = change.after.split("\n")[reference.line - 1]
    return line not in (change.before or "").split("\n")


def _read_exact_text(file: Path) -> str | None:
    try:
        return file.read_bytes().decode()
    except FileNotFoundError, NotADirectoryError:
        return None
    except (OSError, UnicodeError) as error:
        raise UserError(
            f"Nothing was changed: cannot read {file}: {describe_error(error)}"
        ) from error
