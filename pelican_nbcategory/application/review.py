"""The review flow that the terminal and the browser share: ask, plan, confirm, write, undo."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from ..content.taxonomy import Taxonomy
from ..editing.change_set import ChangeSet, SkippedPost, UrlChangeError, UrlPolicy
from ..editing.operations import Operation
from ..errors import UserError
from ..filesystem import compute_digest
from ..text.fields import Document
from ..text.formatting import format_count, format_list
from ..text.tokenizer import extract_plain_text
from . import editing
from .decisions import Action, Answer, Decision, Outcome, Question
from .work_queue import get_safe_fix
from .workspace import Workspace

_NAME_SEPARATOR = re.compile("[,，、]")
_URL_ANSWERS = {
    "keep": ("p", "Keep the old URL"),
    "redirect": ("r", "Move and redirect"),
    "change": ("m", "Move with no redirect"),
}


class SessionChange(NamedTuple):
    edited_paths: Sequence[str]
    deferred_paths: Sequence[str]


class ReviewSession:
    """`revision` counts the times that the site has changed, whoever changed it.

    `url_policy` answers every question about URLs in advance. With `confirms_removed_pages`, a
    change to one post is confirmed first if it removes the page of a category or tag.
    """

    def __init__(
        self,
        workspace: Workspace,
        url_policy: UrlPolicy = None,
        *,
        is_dry_run: bool = False,
        confirms_removed_pages: bool = True,
    ) -> None:
        self.workspace, self.url_policy, self.is_dry_run = workspace, url_policy, is_dry_run
        self._confirms_removed_pages = confirms_removed_pages
        self.revision = 0
        self.changes: dict[str, SessionChange] = {}  # not undone, by entry id, oldest first
        self._change_revisions: dict[str, int] = {}  # by post path
        self._index_posts()

    @property
    def deferred_paths(self) -> set[str]:
        """The posts that were left out of a batch, and that no later batch may include."""
        return {path for change in self.changes.values() for path in change.deferred_paths}

    def refresh(self, paths: Sequence[str] | None = None) -> bool:
        """Reload changed settings and posts, or only `paths`. Return whether any had changed."""
        previous_digests = self._digests
        if not self.workspace.refresh(paths):
            return False
        self.revision += 1
        self._index_posts()
        for path, digest in self._digests.items():
            if previous_digests.get(path) != digest:
                self._change_revisions[path] = self.revision
        return True

    def submit(self, decision: Decision) -> Question | Outcome:
        """Execute `decision`, or return the next question about it. Raise `UserError` to refuse."""
        self.refresh(self._list_affected_paths(decision))
        try:
            if decision.action is Action.UNDO:
                response = self._undo(decision)
            else:
                response = self._edit(decision.substitute_spellings())
        except UrlChangeError as error:
            return _create_url_question(error)
        if isinstance(response, Outcome) and decision.remember_url_policy:
            self.url_policy = decision.url_policy
        return response

    def list_names(self, taxonomy: Taxonomy) -> list[str]:
        """Return the names that a post can be given, most common first."""
        return list(
            self.get_allowed_names(taxonomy) or editing.list_term_names(self.workspace, taxonomy)
        )

    def get_allowed_names(self, taxonomy: Taxonomy) -> Sequence[str] | None:
        return self.workspace.generator.options.allowed if taxonomy is Taxonomy.CATEGORY else None

    def read_document(self, path: str) -> Document:
        """Return the post's rendered body, which is empty if the file can no longer be read."""
        generator = self.workspace.generator
        try:
            with generator.enter_site():
                return generator.read_post(path, self.workspace.site.read_source(path)).document
        except OSError, UserError:
            return Document("")

    def read_excerpt(self, path: str, max_length: int) -> str:
        text = extract_plain_text(self.read_document(path).html)
        return text if len(text) <= max_length else text[:max_length].rstrip() + "…"

    def _index_posts(self) -> None:
        site = self.workspace.site
        self.post_indices = {post.path: index for index, post in enumerate(site.posts)}
        self._digests = dict(zip(self.post_indices, site.digests, strict=True))

    def _list_affected_paths(self, decision: Decision) -> Sequence[str] | None:
        """Return the posts to reread for a quick decision, or None if it needs the whole site."""
        if decision.needs_preview:
            return None
        if change := self.changes.get(decision.entry_id or ""):
            return change.edited_paths
        paths = [path for path in decision.posts if path in self.post_indices]
        return paths if len(paths) == len(decision.posts) == 1 else None

    def _edit(self, decision: Decision) -> Question | Outcome:
        missing_paths = [path for path in decision.posts if path not in self.post_indices]
        posts = {path: names for path, names in decision.posts.items() if path in self.post_indices}
        decision = replace(decision, posts=posts)
        term_change = decision.describe_term_change()
        needs_preview = decision.needs_preview or bool(term_change) or len(posts) > 1
        if not needs_preview:
            self._reject_unseen_changes(decision)
        if question := self._find_name_question(decision):
            return question

        operations, skipped = self._build_operations(decision)
        url_policy = decision.url_policy or self.url_policy
        change_set = editing.plan_changes(self.workspace, operations, url_policy)
        change_set.unchanged += skipped
        title = term_change or editing.summarize_edits(change_set.edits)
        if change_set.edits and (needs_preview or self._has_unannounced_effects(change_set)):
            label = f"Change {format_count(len(change_set.edits), 'post')}"
            text = f"{term_change or label}?"
            if question := _create_confirmation(decision, url_policy, change_set, text, label):
                return question
        if self.is_dry_run or not change_set.edits:
            return Outcome(title, change_set, None, False, self.is_dry_run, missing_paths)

        execution = editing.execute_changes(self.workspace, change_set, title)
        edited_paths = [edit.post.path for edit in execution.edits]
        if execution.entry_id:
            self.changes[execution.entry_id] = SessionChange(edited_paths, decision.deferred_paths)
        self.refresh(edited_paths)
        refused = [*change_set.refused, *execution.failed]
        written = replace(change_set, edits=execution.edits, refused=refused)
        title = term_change or editing.summarize_edits(execution.edits)
        return Outcome(title, written, execution.entry_id, missing_paths=missing_paths)

    def _undo(self, decision: Decision) -> Question | Outcome:
        if decision.entry_id is None:
            raise UserError("There is nothing to undo")
        # The session's policy is for moves. An undo that only reverses one must not pin its URL.
        plan = editing.plan_undo(self.workspace, decision.entry_id, decision.url_policy)
        change_set, title = plan.change_set, plan.entry.title
        is_own_change = decision.entry_id in self.changes
        if change_set.file_changes and (decision.needs_preview or not is_own_change):
            text = f"Undo “{title}”?"
            if question := _create_confirmation(
                decision, decision.url_policy, change_set, text, "Undo"
            ):
                return question
        if self.is_dry_run:
            return Outcome(title, change_set, is_undo=True, is_dry_run=True)
        result = editing.execute_undo(self.workspace, plan)
        self.refresh(self._list_affected_paths(decision))
        if is_own_change and not result.conflicts:
            del self.changes[decision.entry_id]
        restored = replace(change_set, file_changes=result.restored)
        return Outcome(title, restored, is_undo=True, conflicts=result.conflicts)

    def _reject_unseen_changes(self, decision: Decision) -> None:
        for path in decision.posts if decision.revision is not None else ():
            if self._change_revisions.get(path, 0) > (decision.revision or 0):
                raise UserError(f"Nothing was changed: {path} has been edited. Look at it again")

    def _has_unannounced_effects(self, change_set: ChangeSet) -> bool:
        is_accepted = self.url_policy in ("redirect", "change")
        removes_pages = bool(change_set.removed_pages) and not is_accepted
        return self._confirms_removed_pages and (removes_pages or bool(change_set.references))

    def _find_name_question(self, decision: Decision) -> Question | None:
        """Ask about the first new name that looks like a list or like a typo."""
        taxonomy = decision.taxonomy

        def create_answer(key: str, label: str, name: str, names: list[str]) -> Answer:
            return Answer(key, label, {"spellings": {**decision.spellings, name: names}})

        for name in decision.new_names:
            if name in decision.spellings:
                continue
            if editing.find_site_spelling(self.workspace, taxonomy, name) is not None:
                continue
            literal = create_answer("n", f"Create “{name}”", name, [name])
            parts = [part.strip() for part in _NAME_SEPARATOR.split(name) if part.strip()]
            if len(parts) > 1:
                label = f"Use {len(parts)} {taxonomy.plural}: {format_list(parts)}"
                answers = [create_answer("t", label, name, parts), literal]
                return Question(f"Is “{name}” one {taxonomy} or several?", answers)
            exclude = decision.old_names if decision.action is Action.RENAME else ()
            if similar := editing.find_similar_name(self.workspace, taxonomy, name, exclude):
                answers = [create_answer("t", f"Use {similar}", name, [similar]), literal]
                details = [f"{name} is new, and looks like a typo of {similar}."]
                return Question(f"Did you mean {similar}?", answers, details)
        return None

    def _build_operations(
        self, decision: Decision
    ) -> tuple[Iterable[Operation], list[SkippedPost]]:
        if decision.action is Action.MERGE_DUPLICATES:
            return editing.get_duplicate_merges(self.workspace, decision.taxonomy), []
        if decision.action is not Action.ACCEPT:
            return decision.build_operations(), []
        operations, skipped = [], []
        post_indices = [self.post_indices[path] for path in decision.posts]
        for result in self.workspace.audit_posts(post_indices):
            if fix := get_safe_fix(result):
                operations += Decision.from_fix(result.post.path, fix).build_operations()
            else:
                skipped.append(SkippedPost(result.post, "no suggestion is safe to take unread"))
        return operations, skipped


def _create_url_question(error: UrlChangeError) -> Question:
    answers = [Answer(*_URL_ANSWERS[p], {"url_policy": p}) for p in error.policies if p]
    details = [f"  {change.post.url} → {change.new_url}" for change in error.url_changes]
    text = f"This would change {format_count(len(details), 'URL')}."
    if "keep" in error.policies:
        details.insert(0, "Keeping a URL writes it into the post's header, so links still work.")
    return Question(text, answers, details, can_remember=True)


def _create_confirmation(
    decision: Decision, url_policy: UrlPolicy, change_set: ChangeSet, text: str, label: str
) -> Question | None:
    """Return None if `decision` already confirms these same edits."""
    edits = [(edit.post.path, edit.before, edit.description) for edit in change_set.edits]
    digest = compute_digest(ascii(edits).encode())
    if decision.confirmed_digest == digest:
        return None
    fields = {"confirmed_digest": digest}
    answers = [Answer("y", label, fields)]
    if change_set.can_redirect and url_policy is None:
        answers.append(Answer("r", f"{label} and redirect", fields | {"url_policy": "redirect"}))
    return Question(text, answers, change_set=change_set)
