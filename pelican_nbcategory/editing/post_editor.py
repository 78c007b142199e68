"""Edit a post's header and no other byte.

The site's reader defines what a header means. Each candidate rewrite is therefore parsed by that
reader, and the first one that gives exactly the expected state is used.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence, Set
from contextlib import suppress
from functools import partial
from itertools import islice

from .. import headers
from ..content.posts import Post
from ..content.taxonomy import Taxonomy, get_term_key
from ..errors import UserError
from ..generators.base import Generator, OutputLocation, PostState
from ..generators.parallel import map_unordered
from ..headers.text_edits import FieldChange
from .change_set import PostEdit
from .requests import EditRequest

_MAX_CANDIDATES = 40
# The first words of the body. They show whether an edit moves the end of the header.
_BODY_PREFIX = re.compile(r"\s*[^\r\n]{1,20}")

# A picklable function that edits one post with a `PostEditor`, or raises `UserError`.
type EditTask = Callable[[Generator], PostEdit]


def run_edit_tasks[K](
    generator: Generator, tasks: Mapping[K, EditTask], taxonomies: Set[Taxonomy] = frozenset()
) -> dict[K, PostEdit | str]:
    """Return each task's edit or error message, in order. Many tasks run in several processes.

    A process takes part only if its own generator accepts edits of `taxonomies`.
    """
    if not tasks:
        return {}
    create_runner = partial(_create_task_runner, taxonomies)
    outcomes = dict(map_unordered(generator, create_runner, list(tasks.items())))
    return {key: outcomes[key] for key in tasks}


def _create_task_runner[K](
    taxonomies: Set[Taxonomy], generator: Generator
) -> Callable[[tuple[K, EditTask]], tuple[K, PostEdit | str]]:
    generator.validate_editing(taxonomies)

    def run_task(item: tuple[K, EditTask]) -> tuple[K, PostEdit | str]:
        key, task = item
        try:
            return key, task(generator)
        except UserError as error:
            return key, str(error)

    return run_task


class PostEditor:
    """Applies verified changes to the text of one post, in memory."""

    def __init__(self, generator: Generator, post: Post, text: str) -> None:
        self._generator, self._post, self._original_text = generator, post, text
        self._extension = post.path.rpartition(".")[2]
        self._head, self._tail, self._state = self._split_text(text)

    def plan_edit(self, request: EditRequest, *, restate: bool, keep_url: bool) -> PostEdit:
        """With `restate`, categories are written even if the directory already supplies them."""
        post, original_location = self._post, self._state.location
        categories = request.names.get(Taxonomy.CATEGORY)
        if categories is not None:
            if restate and categories:
                self._state = self._state._replace(categories=())
            if post.category_lock_reason and categories[:1] != self._state.categories[:1]:
                raise UserError(post.category_lock_reason)
            if not categories and post.category_origin in ("directory", "path"):
                raise UserError("its category comes from its path, and no file is moved")
            self._apply_state(self._state._replace(categories=categories))
        if Taxonomy.TAG in request.names:
            self._apply_state(self._state._replace(tags=request.names[Taxonomy.TAG]))
        if request.confirmed_category is not None:
            self._apply_state(self._state._replace(confirmed_category=request.confirmed_category))
        edit = self.create_edit(request.description)
        edited_post = edit.edited_post
        if categories:
            edit = edit._replace(edited_post=edited_post._replace(category_origin="header"))
        elif categories is not None and edited_post.categories:
            fallback = " and ".join(term.name for term in edited_post.categories)
            edit = edit._replace(
                edited_post=edited_post._replace(category_origin="directory"),
                description=f"{edit.description}, and so in {fallback} by its path",
            )
        elif categories is not None:
            edit = edit._replace(edited_post=edited_post._replace(category_origin="default"))
        return self.pin_url(edit, original_location) if keep_url and edit.changes_url else edit

    def pin_url(self, edit: PostEdit, location: OutputLocation) -> PostEdit:
        """Return `edit` with `location` written into the header of the current text."""
        self._apply_state(self._state._replace(location=location))
        edited_post = edit.edited_post._replace(url=location.url, save_as=location.save_as)
        return edit._replace(edited_post=edited_post, after=self._head + self._tail, pins_url=True)

    def create_edit(self, description: str) -> PostEdit:
        edited_post = update_post(self._generator, self._post, self._state)
        text = self._head + self._tail
        return PostEdit(self._post, edited_post, self._original_text, text, description)

    def set_text(self, text: str) -> None:
        self._head, self._tail, self._state = self._parse_version(text)

    def predict_post(self, text: str) -> Post:
        """Return the post as it is with the source `text`. The current text is not replaced."""
        return update_post(self._generator, self._post, self._parse_version(text)[2])

    def _parse_version(self, text: str) -> tuple[str, str, PostState]:
        """Like `_split_text`, for another version of the post. A shared body is not rendered."""
        tail = self._tail if text.endswith(self._tail) else ""
        head = text.removesuffix(tail)
        return head, tail, self._generator.parse_post_state(self._post.path, head)

    def _split_text(self, text: str) -> tuple[str, str, PostState]:
        """Return the part to parse, the rest, and the state of the first part.

        Rendering dominates the cost, so most of the body is omitted if the terms and URL of the
        post do not depend on it.
        """
        post = self._post
        header_end = headers.find_header_end(text, self._extension)
        if header_end is not None and (prefix := _BODY_PREFIX.match(text, header_end)):
            head, tail = text[: prefix.end()], text[prefix.end() :]
            with suppress(UserError):
                state = self._generator.parse_post_state(post.path, head)
                parsed = update_post(self._generator, post, state)
                if (parsed.categories, parsed.tags) == (post.categories, post.tags) and (
                    parsed.url == post.url or not post.url
                ):
                    return head, tail, state
        return text, "", self._generator.parse_post_state(post.path, text)

    def _apply_state(self, expected: PostState) -> None:
        """Rewrite the header to give `expected`, or raise `UserError` with the cause."""
        current = self._state
        if expected == current:
            return
        changes = self._generator.get_header_changes(self._post, self._head, current, expected)
        states, parse_errors = [], []
        for text in islice(self._generate_candidates(self._head, changes), _MAX_CANDIDATES):
            try:
                state = self._generator.parse_post_state(self._post.path, text)
            except UserError as error:
                parse_errors.append(str(error))
                continue
            if _satisfies(state, current, expected):
                self._head, self._state = text, state
                return
            states.append(state)
        keys = " and ".join(change.key for change in changes)
        cause = _explain_failure(keys, current, expected, states, parse_errors)
        warning = self._post.header_warning
        raise UserError(f"{cause}. {warning}" if warning else cause)

    def _generate_candidates(self, text: str, changes: Sequence[FieldChange]) -> Iterator[str]:
        if not changes:
            yield text
            return
        for candidate in headers.generate_rewrites(text, self._extension, changes[0]):
            yield from self._generate_candidates(candidate, changes[1:])


def update_post(generator: Generator, post: Post, state: PostState) -> Post:
    """Return `post` with the terms and the output location of `state`."""
    is_unpublished_page = post.status == "skip" and not post.url
    return post._replace(
        categories=tuple(map(generator.create_category, state.categories)),
        tags=tuple(map(generator.create_tag, state.tags)),
        url="" if is_unpublished_page else state.location.url,
        save_as="" if is_unpublished_page else state.location.save_as,
    )


def _satisfies(state: PostState, current: PostState, expected: PostState) -> bool:
    if expected.location == current.location:  # The planner handles a URL that follows a term.
        expected = expected._replace(location=state.location)
    if current.categories and not expected.categories:
        # With no category in the header, a directory or a default may supply another one.
        removed_keys = set(map(get_term_key, current.categories))
        if removed_keys.isdisjoint(map(get_term_key, state.categories)):
            expected = expected._replace(categories=state.categories)
    return state == expected


def _explain_failure(
    keys: str,
    current: PostState,
    expected: PostState,
    states: Sequence[PostState],
    parse_errors: Sequence[str],
) -> str:
    """Return why no candidate gave `expected`, judging by the candidate that came closest."""
    for state in states:
        if _satisfies(state._replace(other_content=expected.other_content), current, expected):
            changed = _list_changed_keys(expected.other_content, state.other_content)
            return f"editing {keys} would also change {changed or 'its body or other metadata'}"
    if not states:
        if parse_errors:
            return f"it could not be read after {keys} was edited: {parse_errors[0]}"
        return f"its header is unterminated, or has {keys} in a syntax that cannot be edited"
    state = states[0]
    if expected.location != current.location:
        return (
            f"its URL cannot be pinned: with {keys} in the header it would be "
            f"{state.location.url}, not {expected.location.url}"
        )
    for field in ("categories", "tags"):
        actual_names, expected_names = getattr(state, field), getattr(expected, field)
        if actual_names != expected_names:
            is_overridden = actual_names == getattr(current, field)
            cause = ": its path, a default or a plugin supplies them" if is_overridden else ""
            return (
                f"after {keys} was edited, its {field} would be {_format_names(actual_names)}, "
                f"not {_format_names(expected_names)}{cause}"
            )
    return (
        f"{keys} would be read as “{state.confirmed_category}”, not “{expected.confirmed_category}”"
    )


def _list_changed_keys(before: object, after: object) -> str:
    if not (isinstance(before, Mapping) and isinstance(after, Mapping)):
        return ""
    changed_keys = [key for key in {**before, **after} if before.get(key) != after.get(key)]
    return " and ".join(f"its {key}" for key in changed_keys)


def _format_names(names: Sequence[str]) -> str:
    return " and ".join(f"“{name}”" for name in names) or "none"
