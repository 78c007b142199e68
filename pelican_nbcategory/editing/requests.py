"""Resolve operations to the terms that each post must have afterwards."""

from collections import defaultdict
from collections.abc import Sequence, Set
from dataclasses import dataclass, field

from ..content.labels import format_confirmation, get_confirmed_terms
from ..content.posts import Post
from ..content.taxonomy import Taxonomy, Term, TermId, get_term_key
from ..errors import UserError
from .change_set import SkippedPost
from .operations import (
    AddTerms,
    ConfirmCategory,
    ConvertTerm,
    Operation,
    RemoveTerm,
    RenameTerms,
    ReplaceTerms,
    SetTerms,
)
from .snapshot import SiteSnapshot

_TAGGED = "tagged "
# The taxonomy and name of the term that replaces each removed term.
type Successors = dict[TermId, tuple[Taxonomy, str]]


@dataclass
class EditRequest:
    """The expected header of one post. A taxonomy that is absent from `names` is not edited."""

    post: Post
    names: dict[Taxonomy, tuple[str, ...]] = field(default_factory=dict)
    confirmed_category: str | None = None
    descriptions: list[str] = field(default_factory=list)

    @property
    def description(self) -> str:
        first, *others = dict.fromkeys(self.descriptions)
        if first.startswith(_TAGGED):
            others = [description.removeprefix(_TAGGED) for description in others]
        return ", ".join([first, *others])


class RequestBuilder:
    """Applies operations in order, so that each sees the result of those before it."""

    def __init__(self, snapshot: SiteSnapshot) -> None:
        self._snapshot, self._generator = snapshot, snapshot.generator
        self._terms = snapshot.terms
        self.requests: dict[str, EditRequest] = {}
        # The posts that a request gives each term, or a descendant of it, by path.
        self._requested_posts: defaultdict[TermId, dict[str, Post]] = defaultdict(dict)
        self.successors: Successors = {}
        # The posts that keep, or may keep, the term of a site-wide operation.
        self.warnings: list[str] = []
        self.unreadable: dict[str, SkippedPost] = {}

    def add_operation(self, operation: Operation) -> None:
        match operation:
            case SetTerms():
                self._set_terms(operation)
            case ReplaceTerms():
                self._replace_terms(operation)
            case AddTerms():
                self._add_terms(operation)
            case RemoveTerm():
                self._remove_term(operation)
            case RenameTerms():
                self._rename_terms(operation)
            case ConvertTerm():
                self._convert_term(operation)
            case ConfirmCategory():
                self._confirm_category(operation)

    def _set_terms(self, operation: SetTerms) -> None:
        taxonomy = operation.taxonomy
        names = self._resolve_names(taxonomy, operation.names)
        for post in map(self._snapshot.get_post, operation.paths):
            self._update_names(post, taxonomy, names, _describe_terms(taxonomy, names))

    def _replace_terms(self, operation: ReplaceTerms) -> None:
        taxonomy, old_name = operation.taxonomy, operation.old_name
        names = self._resolve_names(taxonomy, operation.names)
        if old_name is None:
            posts = list(map(self._snapshot.get_post, operation.paths or ()))
        else:
            posts = self._select_posts(taxonomy, old_name, operation.paths)
        for post in posts:
            terms = self._get_terms(post, taxonomy)
            if old_name is not None:
                old_terms = [term for term in terms if term.is_within(get_term_key(old_name))]
            else:
                first_keys = [term.key for term in self._get_label(terms)[:1]]
                old_terms = [term for term in terms if term.key in first_keys]
            if old_name is not None and not old_terms:
                self._get_request(post, f"without the {taxonomy} {old_name}")
                continue
            new_names = [] if old_terms else list(names)
            for term in terms:
                new_names += names if term in old_terms else [term.name]
            new_names = _remove_duplicates(new_names, names)
            self._update_names(post, taxonomy, new_names, _describe_terms(taxonomy, names))

    def _add_terms(self, operation: AddTerms) -> None:
        taxonomy = operation.taxonomy
        names = self._resolve_names(taxonomy, operation.names)
        for post in map(self._snapshot.get_post, operation.paths):
            self._append_names(post, taxonomy, names, _describe_terms(taxonomy, names))

    def _remove_term(self, operation: RemoveTerm) -> None:
        taxonomy, key = operation.taxonomy, get_term_key(operation.name)
        verb = "removed from" if taxonomy is Taxonomy.CATEGORY else "without the tag"
        name = self._terms.find_site_spelling(taxonomy, operation.name) or operation.name
        for post in self._select_posts(taxonomy, operation.name, operation.paths):
            terms = self._get_terms(post, taxonomy)
            remaining = [term.name for term in terms if not term.is_within(key)]
            self._update_names(post, taxonomy, remaining, f"{verb} {name}")

    def _convert_term(self, operation: ConvertTerm) -> None:
        source, key = operation.taxonomy, get_term_key(operation.name)
        target = source.other
        converted_names: dict[str, str] = {}
        for post in self._select_posts(source, operation.name, None):
            terms, names = self._get_terms(post, source), []
            for term in (term for term in terms if term.is_within(key)):
                if term.key not in converted_names:
                    spelling = self._terms.find_site_spelling(source, term.name) or term.name
                    converted_names[term.key] = self._terms.resolve_name(target, spelling)
                    self.successors[source, term.key] = target, converted_names[term.key]
                names.append(converted_names[term.key])
            description = f"{_describe_terms(target, names)} in place of the {source}"
            remaining = [term.name for term in terms if not term.is_within(key)]
            self._update_names(post, source, remaining, description)
            self._append_names(post, target, names, description)

    def _rename_terms(self, operation: RenameTerms) -> None:
        taxonomy, old_keys = operation.taxonomy, set(map(get_term_key, operation.old_names))
        new_names = self._resolve_names(taxonomy, operation.new_names, old_keys)
        posts = {
            post.path: post
            for old_name in operation.old_names
            for post in self._select_posts(taxonomy, old_name, None)
        }
        for post in (posts[path] for path in sorted(posts)):
            terms, names, written_names = self._get_terms(post, taxonomy), [], []
            for term in terms:
                replacements = [
                    self._terms.resolve_name(taxonomy, name, keep_spelling=True)
                    for name in _rename_term(term, old_keys, new_names)
                ]
                names += replacements or [term.name]
                written_names += replacements
                self._record_successors(taxonomy, term, old_keys, new_names)
            if not written_names:
                continue
            description = _describe_terms(taxonomy, _remove_duplicates(written_names))
            if names != [term.name for term in terms]:
                names = _remove_duplicates(names, written_names)
                self._update_names(post, taxonomy, names, description)
            if taxonomy is Taxonomy.CATEGORY:
                confirmed_names = [
                    name
                    for term in get_confirmed_terms(post, self._get_label(terms))
                    for name in _rename_term(term, old_keys, new_names) or [term.name]
                ]
                if confirmed_names := _remove_duplicates(confirmed_names):
                    label = list(map(self._generator.create_category, confirmed_names))
                    self._set_confirmation(post, label, description)

    def _confirm_category(self, operation: ConfirmCategory) -> None:
        canonical_terms = self._terms.labels.canonical_terms
        for post in map(self._snapshot.get_post, operation.paths):
            label = self._get_label(self._get_terms(post, Taxonomy.CATEGORY))
            label = [canonical_terms.get(term.key, term) for term in label]
            names = " and ".join(term.name for term in label)
            description = f"kept in {names}" if label else "kept with no category"
            self._set_confirmation(post, label, description)

    def _set_confirmation(self, post: Post, label: Sequence[Term], description: str) -> None:
        self._get_request(post, description).confirmed_category = format_confirmation(label)

    def _select_posts(
        self, taxonomy: Taxonomy, name: str, paths: Sequence[str] | None
    ) -> list[Post]:
        """Return the posts at `paths`, or else each editable file with the term or a descendant."""
        snapshot, key = self._snapshot, get_term_key(name)
        if paths is not None:
            if not any(term.is_within(key) for term in self._terms.count_terms(taxonomy)):
                raise UserError(f"No post has the {taxonomy} {name!r}")
            return list(map(snapshot.get_post, paths))
        posts, excluded_paths, unlabelled_paths = [], [], []
        for post in snapshot.unreadable_posts:
            if snapshot.may_have_name(post, name):
                self._add_unreadable_post(post, f"the {taxonomy} {name}")
        candidates = snapshot.find_posts(taxonomy, key) | self._requested_posts[taxonomy, key]
        for path, post in sorted(candidates.items()):
            if not any(term.is_within(key) for term in self._get_terms(post, taxonomy)):
                if path not in self.requests:
                    unlabelled_paths.append(path)
            elif snapshot.is_excluded(post):
                excluded_paths.append(path)
            else:
                posts.append(post)
        if not posts and not excluded_paths:
            hint = ". It is only a default: use apply --all --category" if unlabelled_paths else ""
            raise UserError(f"No post has the {taxonomy} {name!r}{hint}")
        for cause, kept_paths in (
            ("NBCATEGORY_EXCLUDE matches them", excluded_paths),
            ("it is their default and they state no category", unlabelled_paths),
        ):
            if kept_paths:
                self.warnings.append(
                    f"These posts keep the {taxonomy} {name}, because {cause}: "
                    + ", ".join(kept_paths)
                )
        return posts

    def _add_unreadable_post(self, post: Post, term_description: str) -> None:
        cause = f"it may have {term_description}, but cannot be read: {post.read_error}"
        if self._snapshot.is_excluded(post):
            self.warnings.append(f"{post.path} is not changed: {cause}")
        else:
            self.unreadable[post.path] = SkippedPost(post, cause)

    def _resolve_names(
        self, taxonomy: Taxonomy, names: Sequence[str], replaced_keys: Set[str] = frozenset()
    ) -> list[str]:
        """A name keeps its spelling if the site's own spelling is among `replaced_keys`."""
        resolved = []
        for name in names:
            site_spelling = self._terms.find_site_spelling(taxonomy, name) or name
            keep_spelling = get_term_key(site_spelling) in replaced_keys
            resolved.append(self._terms.resolve_name(taxonomy, name, keep_spelling=keep_spelling))
        return _remove_duplicates(resolved)

    def _record_successors(
        self, taxonomy: Taxonomy, term: Term, old_keys: Set[str], new_names: Sequence[str]
    ) -> None:
        for name in (*term.ancestor_names, term.name):
            old_term = self._generator.create_term(taxonomy, name)
            if renamed := _rename_term(old_term, old_keys, new_names):
                self.successors[taxonomy, old_term.key] = taxonomy, renamed[0]

    def _get_terms(self, post: Post, taxonomy: Taxonomy) -> Sequence[Term]:
        request = self.requests.get(post.path)
        if request is None or taxonomy not in request.names:
            return self._snapshot.get_stated_terms(post, taxonomy)
        return [self._generator.create_term(taxonomy, name) for name in request.names[taxonomy]]

    def _get_label(self, terms: Sequence[Term]) -> Sequence[Term]:
        """Return `terms` without the catch-alls, unless there is no other term."""
        catch_all_keys = self._terms.labels.catch_all_keys
        return [term for term in terms if term.key not in catch_all_keys] or terms

    def _get_request(self, post: Post, description: str) -> EditRequest:
        request = self.requests.setdefault(post.path, EditRequest(post))
        request.descriptions.append(description)
        return request

    def _append_names(
        self, post: Post, taxonomy: Taxonomy, names: Sequence[str], description: str
    ) -> None:
        current_names = [term.name for term in self._get_terms(post, taxonomy)]
        current_keys = set(map(get_term_key, current_names))
        added_names = [name for name in names if get_term_key(name) not in current_keys]
        new_names = current_names + _remove_duplicates(added_names)
        self._update_names(post, taxonomy, new_names, description)

    def _update_names(
        self, post: Post, taxonomy: Taxonomy, names: Sequence[str], description: str
    ) -> None:
        terms = self._get_terms(post, taxonomy)
        if (
            taxonomy is Taxonomy.CATEGORY
            and len(names) > max(len(terms), 1)
            and not self._generator.allows_multiple_categories
        ):
            raise UserError(
                f"{post.path} would have the categories {' and '.join(names)}, but "
                f"{self._generator.name or 'this site'} allows one category per post. Replace "
                "the category with apply --category, or use a tag"
            )
        request = self._get_request(post, description)
        # An empty list for a post with no label would try to remove its storage directory.
        if names or terms:
            request.names[taxonomy] = tuple(names)
        for term in self._get_terms(post, taxonomy):
            for key in (term.key, *term.ancestor_keys):
                self._requested_posts[taxonomy, key][post.path] = post


def _rename_term(term: Term, old_keys: Set[str], new_names: Sequence[str]) -> list[str]:
    """Return the new names of `term`, or none if neither it nor an ancestor is in `old_keys`.

    A parent that moves into a child of its own ("A" to "A/B") leaves its descendants in place.
    """
    for name in (term.name, *reversed(term.ancestor_names)):
        if (key := get_term_key(name)) in old_keys:
            if name != term.name and get_term_key(new_names[0]).startswith(f"{key}/"):
                return []
            return [new_name + term.name.removeprefix(name) for new_name in new_names]
    return []


def _remove_duplicates(names: Sequence[str], written_names: Sequence[str] = ()) -> list[str]:
    """Drop repeats from `names`. With `written_names`, repeats of other names are kept."""
    written_keys, seen_keys, unique_names = (
        set(map(get_term_key, written_names or names)),
        set(),
        [],
    )
    for name in names:
        key = get_term_key(name)
        if key not in seen_keys or key not in written_keys:
            unique_names.append(name)
        seen_keys.add(key)
    return unique_names


def _describe_terms(taxonomy: Taxonomy, names: Sequence[str]) -> str:
    if not names:
        return f"without {taxonomy.plural}"
    if taxonomy is Taxonomy.CATEGORY:
        return f"filed under {' and '.join(names)}"
    return _TAGGED + ", ".join(names)
