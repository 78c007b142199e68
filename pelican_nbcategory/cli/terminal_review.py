"""Review in the terminal: one post at a time, each audited after the preceding decisions."""

import argparse
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..analysis.evidence import build_evidence
from ..analysis.results import PostResult
from ..application.decisions import Action, Decision, Outcome, Question
from ..application.diagnostics import Fix, FixKind, get_fixes, locate_category
from ..application.review import ReviewSession
from ..application.work_queue import get_review_sort_key, get_safe_fix, needs_review
from ..content.posts import find_edit_blocker
from ..content.taxonomy import Taxonomy
from ..errors import UserError
from ..reporting.changes import ChangePrinter
from ..reporting.commands import format_path
from ..reporting.messages import format_sentence
from ..reporting.review import describe_change_set, describe_outcome, format_outcome
from ..reporting.terminal import print_evidence
from ..text.formatting import format_count, format_list, format_probability
from ..verdict import Verdict
from .session import Session
from .terminal_input import open_in_editor, read_choice, read_name

_MAX_EXCERPT_LENGTH = 300
_MAX_RECENT_NAMES = 3
_MAX_NUMBERED_FIXES = 9


class _QuitReview(Exception):
    pass


class TerminalReview:
    """Posts are identified by path, since an edit can change their indices."""

    def __init__(
        self, session: Session, review: ReviewSession, arguments: argparse.Namespace
    ) -> None:
        self._session, self._review, self._arguments = session, review, arguments
        self._workspace, self._stdout = session.workspace, session.stdout
        self._printer = ChangePrinter(session.stdout, session.stderr, session.commands)
        self._recent_names: list[str] = []  # typed categories, most recent first
        self._pending_paths = self._list_pending_paths()
        self._total_count, self._skipped_count = len(self._pending_paths), 0

    def run(self) -> None:
        if not self._pending_paths:
            self._stdout.print_line("Nothing to review.")
            return
        try:
            while self._pending_paths or (self._review.changes and sys.stdin.isatty()):
                self._review.refresh()
                try:
                    if self._pending_paths:
                        self._review_post(self._pending_paths[0])
                    else:
                        self._offer_final_undo()
                except UserError as error:
                    self._session.stderr.print_line(format_sentence(str(error)))
        except _QuitReview, KeyboardInterrupt:  # Each decision has already been written.
            pass
        edit_count = sum(len(change.edited_paths) for change in self._review.changes.values())
        decisions = format_count(edit_count, "decision")
        remaining_count = len(self._pending_paths) + self._skipped_count
        suffix = " This was a dry run: nothing was written." if self._review.is_dry_run else ""
        self._stdout.print_heading(f"{decisions} made, {remaining_count:,} left.{suffix}")

    def _list_pending_paths(self) -> list[str]:
        source = self._arguments.source
        post_indices = self._workspace.find_uncategorized_posts(source) if source else None
        results = filter(self._is_in_scope, self._workspace.audit_posts(post_indices))
        return [result.post.path for result in sorted(results, key=get_review_sort_key)]

    def _is_in_scope(self, result: PostResult) -> bool:
        if self._arguments.source:
            return not result.post.read_error and result.verdict is not Verdict.CONFIRMED
        return needs_review(result, include_doubts=self._arguments.doubts)

    def _review_post(self, path: str) -> None:
        post_index = self._review.post_indices.get(path)
        result = None if post_index is None else self._workspace.audit_posts([post_index])[0]
        if post_index is None or result is None or not self._is_in_scope(result):
            reason = result.message if result else "it no longer exists"
            self._stdout.print_heading(f"{self._pending_paths.pop(0)} is passed over: {reason}")
            return
        self._print_post(post_index, result)
        content_directory = self._workspace.site.content_directory
        is_movable = not find_edit_blocker(result.post, content_directory)
        fixes = self._offer_fixes(result, is_movable=is_movable)
        best_fix = fixes.get("a")
        prompts = {
            "a": f"[a]ccept {format_list(best_fix.names)}" if best_fix else "",
            "c": "[c]hoose another" if is_movable else "",
            "k": "[k]eep" if "k" in fixes else "",
            "s": "[s]kip",
            "e": "" if self._review.is_dry_run else "[e]dit",
            "f": "[f]ile all the confident" if len(self._pending_paths) > 1 else "",
            "u": "[u]ndo" if self._review.changes else "",
            "q": "[q]uit",
        }
        match self._read_key({key: text for key, text in prompts.items() if text}, list(fixes)):
            case "s":
                self._pending_paths.pop(0)
                self._skipped_count += 1
            case "e":
                open_in_editor(content_directory / path)
            case "f":
                self._file_confident_posts()
            case "u":
                self._undo()
            case "c":
                self._file_under_typed_name(result)
            case key:
                outcome = self._decide(Decision.from_fix(path, fixes[key]))
                has_further_error = key != "k" and len(result.category_errors) > 1
                if outcome.entry_id and has_further_error:
                    self._pending_paths.insert(0, path)

    def _print_post(self, post_index: int, result: PostResult) -> None:
        stdout, post = self._stdout, result.post
        position = self._total_count - len(self._pending_paths) + 1
        stdout.print_heading(f"[{position}/{self._total_count}] {post.title}")
        text_range = locate_category(self._workspace, post, result.flagged_category)
        location = f"{self._session.commands.format_post_path(post)}:{text_range.start.line + 1}"
        stdout.print_verdict(
            location, "draft" if result.is_draft else result.verdict, result.message
        )
        if excerpt := self._review.read_excerpt(post.path, _MAX_EXCERPT_LENGTH):
            stdout.print_line((f"  {excerpt}", "italic"))
        if result.best_category and result.verdict is not Verdict.MISSPELT:
            for evidence in build_evidence(self._workspace.auditor, {post_index: result}).values():
                print_evidence(stdout, evidence)

    def _offer_fixes(self, result: PostResult, *, is_movable: bool) -> dict[str, Fix]:
        """Print the numbered fixes, and return all fixes by key."""
        content_directory = self._workspace.site.content_directory
        fixes_by_key: dict[str, Fix] = {}
        notes: dict[Fix, str] = {}
        probabilities = dict(result.suggestions) if result.needs_category else {}
        for fix in get_fixes(result, content_directory, include_alternatives=True):
            if fix.kind is FixKind.KEEP:
                fixes_by_key["k"] = fix
                continue
            if result.best_category in fix.names:
                fixes_by_key.setdefault("a", fix)
            probability = probabilities.get(fix.names[0]) if len(fix.names) == 1 else None
            notes[fix] = format_probability(probability) if probability else ""
            if fix.kind is FixKind.ADD:
                notes[fix] = "(added to its others)"
            elif len(result.categories) > 1:
                notes[fix] = f"(in place of {fix.old_name})"
        for name in self._recent_names[:_MAX_RECENT_NAMES] if is_movable else ():
            if name not in result.categories:
                fix = Fix(FixKind.APPLY, (name,), result.flagged_category)
                notes.setdefault(fix, "(chosen earlier)")
        for number, fix in enumerate(list(notes)[:_MAX_NUMBERED_FIXES], 1):
            fixes_by_key[str(number)] = fix
            label = f"{format_list(fix.names)} {notes[fix]}".rstrip()
            self._stdout.print_line((f"  [{number}] ", "bold"), label)
        return fixes_by_key

    def _read_key(self, prompts: Mapping[str, str], other_keys: Sequence[str] = ()) -> str:
        self._stdout.print_line(("  ".join(prompts.values()), "cyan"))
        self._session.flush()
        key = read_choice([*prompts, *other_keys, "q"])
        if key in ("q", ""):
            raise _QuitReview
        return key

    def _file_under_typed_name(self, result: PostResult) -> None:
        self._stdout.print_line(
            "Type a category (Tab completes it) and press Enter, or nothing to go back:"
        )
        name = read_name([*self._recent_names, *self._review.list_names(Taxonomy.CATEGORY)])
        if not name:
            return
        fix = Fix(FixKind.APPLY, (name,), result.flagged_category)
        for edit in self._decide(Decision.from_fix(result.post.path, fix)).change_set.edits:
            terms = [t for t in edit.edited_post.categories if t.name not in result.categories]
            names = [term.name for term in terms]
            self._recent_names = list(dict.fromkeys([*names, *self._recent_names]))

    def _file_confident_posts(self) -> None:
        post_indices = self._review.post_indices
        pending_indices = [post_indices[p] for p in self._pending_paths if p in post_indices]
        results = self._workspace.audit_posts(pending_indices)
        paths = [r.post.path for r in results if r.needs_category and get_safe_fix(r)]
        if not paths:
            raise UserError("None of the unfiled posts that are left has a confident suggestion")
        self._decide(Decision(Action.ACCEPT, dict.fromkeys(paths, ()), needs_preview=True))

    def _decide(self, decision: Decision) -> Outcome:
        outcome = self._submit(replace(decision, revision=self._review.revision))
        change_set = outcome.change_set
        edited_paths = [edit.post.path for edit in change_set.edits]
        settled_paths = {*edited_paths, *(skipped.post.path for skipped in change_set.unchanged)}
        self._pending_paths = [path for path in self._pending_paths if path not in settled_paths]
        return outcome

    def _undo(self) -> None:
        entry_id, change = next(reversed(self._review.changes.items()))
        if not self._submit(Decision(Action.UNDO, entry_id=entry_id)).conflicts:
            paths = [*change.edited_paths, *self._pending_paths]
            self._pending_paths = list(dict.fromkeys(paths))

    def _offer_final_undo(self) -> None:
        self._stdout.print_heading("That was the last one.")
        self._read_key({"u": "[u]ndo", "q": "[q]uit"})
        self._undo()

    def _submit(self, decision: Decision) -> Outcome:
        while isinstance(response := self._review.submit(decision), Question):
            decision = replace(decision, **self._ask(response))
        if response.is_dry_run:
            self._printer.print_diffs(response.change_set.file_changes)
        self._stdout.print_line(format_outcome(response))
        self._print_notes(describe_outcome(response, self._format_file))
        return response

    def _ask(self, question: Question) -> Mapping[str, Any]:
        """Return the fields of the chosen answer."""
        if change_set := question.change_set:
            if self._arguments.yes:
                return question.answers[0].fields
            self._printer.print_edits(change_set.edits, is_written=False)
            self._print_notes(describe_change_set(change_set, self._format_file))
        self._print_notes(question.details)
        self._stdout.print_line((question.text, "bold"))
        prompts = {answer.key: f"[{answer.key}] {answer.label}" for answer in question.answers}
        key = self._read_key(prompts | {"b": "[b] Back"})
        if key == "b":
            raise UserError("Nothing was changed")
        return next(answer.fields for answer in question.answers if answer.key == key)

    def _print_notes(self, notes: Sequence[str]) -> None:
        for note in notes:
            self._stdout.print_line((f"  {note}", "" if note.startswith(" ") else "yellow"))

    def _format_file(self, file: Path) -> str:
        return format_path(file, self._session.working_directory)
