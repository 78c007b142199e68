"""Plan, execute and undo changes to a workspace's posts. None of this needs the classifier."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from ..content.duplicates import find_certain_duplicates
from ..content.names import is_typo
from ..content.taxonomy import Taxonomy, get_term_key
from ..editing import undo
from ..editing.change_set import ChangeSet, FileChange, PostEdit, UrlPolicy
from ..editing.executor import ExecutionResult, execute_change_set
from ..editing.journal import Journal, JournalEntry
from ..editing.operations import Operation, RenameTerms
from ..editing.planner import Planner
from ..editing.snapshot import SiteSnapshot
from ..editing.term_index import TermIndex
from ..editing.undo import UndoPlan, UndoResult
from ..errors import UserError
from ..filesystem import compute_digest
from ..state_directory import mark_audit_outdated
from ..text.formatting import format_count, format_list
from .workspace import Workspace


class HistoryEntry(NamedTuple):
    id: str
    title: str
    time: datetime
    file_count: int


def plan_changes(
    workspace: Workspace, operations: Iterable[Operation], url_policy: UrlPolicy = None
) -> ChangeSet:
    """Verify `operations` as one change, and write nothing.

    Raise `UrlChangeError` if a published post would move and `url_policy` is None.
    """
    generator, snapshot = workspace.generator, SiteSnapshot(workspace.term_index)
    if url_policy in ("keep", "redirect") and not generator.has_known_urls:
        raise UserError(
            "Nothing was changed: URLs cannot be pinned or redirected, because the generator of "
            "this directory is unknown"
        )
    with generator.enter_site():
        return Planner(snapshot, url_policy).plan_changes(operations)


def plan_text_edit(
    workspace: Workspace, operations: Iterable[Operation], path: str, text: str
) -> PostEdit:
    """Return the verified edit of `text`, the unsaved source of the post at `path`.

    A URL that would change is pinned. `workspace.site` must describe `text` for that post.
    """
    site, source = workspace.site, text.encode()
    digests = [
        compute_digest(source) if post.path == path else digest
        for post, digest in zip(site.posts, site.digests, strict=True)
    ]
    site = replace(site, digests=digests, overlay={**site.overlay, path: source})
    with workspace.generator.enter_site():
        planner = Planner(SiteSnapshot(TermIndex(workspace.generator, site)), "keep")
        change_set = planner.plan_changes(operations)
    for edit in change_set.edits:
        if edit.post.path == path:
            return edit
    reasons = [skipped.reason for skipped in (*change_set.refused, *change_set.unchanged)]
    raise UserError(f"{path} is not changed: {reasons[0] if reasons else 'nothing was requested'}")


def execute_changes(workspace: Workspace, change_set: ChangeSet, title: str) -> ExecutionResult:
    """Journal and write `change_set` under `title`. Call `workspace.refresh` to see the result."""
    with workspace.generator.enter_site():
        result = execute_change_set(workspace.generator, change_set, title)
    if result.edits:
        mark_audit_outdated(workspace.generator.state_directory)
    return result


def summarize_edits(edits: Sequence[PostEdit]) -> str:
    """Return a short phrase for `edits`, suitable as the title of their change."""
    if len(edits) == 1:
        return f"“{edits[0].post.title or edits[0].post.path}” {edits[0].description}"
    post_counts = Counter(edit.description for edit in edits).most_common()
    phrases = [f"{format_count(count, 'post')} {phrase}" for phrase, count in post_counts]
    return format_list(phrases) or "no change"


def list_history(workspace: Workspace) -> list[HistoryEntry]:
    """Return the changes that can be undone, newest first."""
    journal = Journal(workspace.generator)
    entries = map(journal.load_entry, journal.list_entry_ids())
    return list(map(_summarize_entry, entries))


def get_history_changes(workspace: Workspace, entry_id: str) -> list[FileChange]:
    """Return each file of a change, with its text up to the last changed line."""
    entry = Journal(workspace.generator).load_entry(entry_id)
    return [FileChange(entry.get_file(r.path), r.before, r.after) for r in entry.records]


def plan_undo(
    workspace: Workspace,
    entry_id: str | None = None,
    url_policy: UrlPolicy = None,
    *,
    force: bool = False,
) -> UndoPlan:
    """Plan the reversal of the change `entry_id`, by default the newest. No post is written."""
    generator, journal = workspace.generator, Journal(workspace.generator)
    journal.find_entry_id(entry_id)  # Fail before the lock creates any directory.
    # The lock waits for a running writer, whose entry lists files that it has yet to change.
    with journal.acquire_lock():
        plan = undo.create_unchecked_plan(journal.load_entry(journal.find_entry_id(entry_id)))
        # The cache often still has the posts as they were, which saves rendering them.
        workspace.preload_site(undo.compute_restored_digests(plan))
        snapshot = SiteSnapshot(workspace.term_index)
        with generator.enter_site():
            return undo.check_plan(snapshot, plan, url_policy, force=force)


def execute_undo(workspace: Workspace, plan: UndoPlan) -> UndoResult:
    with workspace.generator.enter_site():
        result = undo.execute_undo(workspace.generator, plan)
    if result.restored:
        mark_audit_outdated(workspace.generator.state_directory)
    return result


def discard_history_entry(workspace: Workspace, entry_id: str | None = None) -> HistoryEntry:
    """Delete the record of a change, by default the newest, and leave the posts as they are."""
    journal = Journal(workspace.generator)
    with journal.acquire_lock():
        entry = journal.load_entry(journal.find_entry_id(entry_id))
        journal.delete_entry(entry.id)
    return _summarize_entry(entry)


def _summarize_entry(entry: JournalEntry) -> HistoryEntry:
    return HistoryEntry(entry.id, entry.title, entry.time, len(entry.records))


def list_term_names(workspace: Workspace, taxonomy: Taxonomy) -> list[str]:
    """Return every spelling in use, by posts of any status, most common first."""
    return workspace.term_index.list_names(taxonomy)


def find_site_spelling(workspace: Workspace, taxonomy: Taxonomy, name: str) -> str | None:
    """Return the spelling that an edit would write for `name`, or None if the term is new."""
    return workspace.term_index.find_site_spelling(taxonomy, name)


def find_similar_name(
    workspace: Workspace, taxonomy: Taxonomy, name: str, exclude: Sequence[str] = ()
) -> str | None:
    """Return the name in use, outside `exclude`, of which the new `name` is a probable typo."""
    terms = workspace.term_index
    if terms.find_site_spelling(taxonomy, name) is not None:
        return None
    excluded_keys = set(map(get_term_key, exclude))
    for other in terms.list_names(taxonomy):
        if get_term_key(other) not in excluded_keys and is_typo(name, other):
            return other
    return None


def get_duplicate_merges(workspace: Workspace, taxonomy: Taxonomy) -> list[RenameTerms]:
    """Return one merge for each group of certain duplicates. Probable typos are not included."""
    terms, settings = workspace.term_index, workspace.generator.options
    allowed_names = (settings.allowed or ()) if taxonomy is Taxonomy.CATEGORY else ()
    post_counts = {term.name: count for term, count in terms.count_terms(taxonomy).items()}
    merges = []
    for group in find_certain_duplicates(post_counts, settings.distinct):
        names = [usage.name for usage in (group.canonical, *group.variants)]
        keys = set(map(get_term_key, names))
        targets = [name for name in allowed_names if get_term_key(name) in keys]
        # Two allowed names are distinct on purpose, and an unlisted name cannot be written.
        if not allowed_names or len(targets) == 1:
            merges.append(RenameTerms(taxonomy, names, targets or names[:1]))
    # A parent's merge renames its children, so theirs come first.
    return sorted(merges, key=lambda merge: -merge.new_names[0].count("/"))
