"""What is reported about a post, where in its source, and which fixes are available.

`check`, GitHub annotations, the reviews and the language server all present these objects.
"""

from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from ..analysis.results import PostResult
from ..content.posts import Post, find_edit_blocker
from ..content.taxonomy import Taxonomy, get_term_key
from ..headers import TextRange, find_term_range
from ..headers.text_edits import FieldChange
from ..text.formatting import format_probability
from ..verdict import FINDING_VERDICTS, Verdict
from .failure_policy import FailurePolicy, split_result
lazy from ..editing.operations import AddTerms, ConfirmCategory, Operation, ReplaceTerms
lazy from .workspace import Workspace

DRAFT_CODE = "draft"
NOTE_CODE = "note"
# A diagnostic can also refer to a key that the generator ignores.
_USUAL_FIELDS = [FieldChange(key, (), ()) for key in ("category", "categories")]


class Severity(StrEnum):
    ERROR = "error"  # fails the check
    WARNING = "warning"  # a finding or a read error that the failure policy lets pass
    NOTICE = "notice"  # a draft's suggestion, or a header that is probably misread


class FixKind(StrEnum):
    APPLY = "fix"  # write `names` instead of the category `old_name`
    ADD = "add"  # add the categories `names`
    ADD_TAGS = "tag"
    KEEP = "keep"  # confirm the current category


class Fix(NamedTuple):
    kind: FixKind
    names: tuple[str, ...] = ()
    old_name: str | None = None

    def create_operation(self, path: str) -> Operation:
        """Return the operation that applies this fix to the post at `path`."""
        match self.kind:
            case FixKind.APPLY:
                return ReplaceTerms(Taxonomy.CATEGORY, [path], self.names, self.old_name)
            case FixKind.ADD:
                return AddTerms(Taxonomy.CATEGORY, [path], self.names)
            case FixKind.ADD_TAGS:
                return AddTerms(Taxonomy.TAG, [path], self.names)
            case FixKind.KEEP:
                return ConfirmCategory([path])


class Diagnostic(NamedTuple):
    result: PostResult
    code: str  # a verdict, DRAFT_CODE or NOTE_CODE
    severity: Severity
    message: str
    range: TextRange  # the category in question, else its field, else the first line
    fixes: tuple[Fix, ...]

    @property
    def line_number(self) -> int:
        return self.range.start.line + 1


def diagnose_post(
    workspace: Workspace, result: PostResult, policy: FailurePolicy | None = None
) -> list[Diagnostic]:
    """Return the diagnostics of one post: one for its verdict, and one per further invalid name."""
    policy = policy or FailurePolicy()
    diagnostics = []
    for part in split_result(result):
        if description := _describe_result(part, policy):
            code, severity, message = description
            fixes = () if code == NOTE_CODE else get_fixes(part, workspace.site.content_directory)
            text_range = locate_category(workspace, part.post, part.flagged_category)
            diagnostics.append(Diagnostic(part, code, severity, message, text_range, fixes))
    return diagnostics


def _describe_result(result: PostResult, policy: FailurePolicy) -> tuple[str, Severity, str] | None:
    """Return the code, severity and message of `result`, or None if it needs no diagnostic."""
    post, failing_verdict = result.post, policy.get_failing_verdict(result)
    if failing_verdict:
        if result.verdict is Verdict.UNJUDGED and not (result.category or post.read_error):
            return Verdict.MISSING, Severity.ERROR, "no category"
        return result.verdict, Severity.ERROR, result.message
    if result.is_draft and needs_suggestion(result):
        return DRAFT_CODE, Severity.NOTICE, describe_draft(result)
    if result.is_finding or post.read_error:
        return result.verdict, Severity.WARNING, result.message
    if post.header_warning and result.verdict is not Verdict.CONFIRMED:
        return NOTE_CODE, Severity.NOTICE, post.header_warning
    return None


def get_fixes(
    result: PostResult, content_directory: Path, *, include_alternatives: bool = False
) -> tuple[Fix, ...]:
    """Return the fixes that can be applied to the post of `result`, the preferred one first.

    `include_alternatives` adds a fix for each further suggestion and each missing category.
    """
    fixes, additions = [], []
    if not find_edit_blocker(result.post, content_directory):
        replacements = _list_replacements(result)[: None if include_alternatives else 1]
        fixes = [Fix(FixKind.APPLY, names, result.flagged_category) for names in replacements]
        if include_alternatives:
            additions = [Fix(FixKind.ADD, (name,)) for name, _ in result.missing_categories]
    # Confirming a category does not add it to NBCATEGORY_ALLOWED.
    can_confirm = result.verdict not in (Verdict.UNLISTED, Verdict.CONFIRMED, Verdict.OK)
    if (can_confirm or (additions and result.verdict is Verdict.OK)) and not find_edit_blocker(
        result.post, content_directory, changes_category=False
    ):
        is_probably_right = result.verdict is Verdict.DOUBT and not result.has_catch_all_category
        fixes.insert(0 if is_probably_right else len(fixes), Fix(FixKind.KEEP))
    return (*fixes, *additions) if result.is_finding else (*additions, *fixes)


def _list_replacements(result: PostResult) -> list[tuple[str, ...]]:
    """Return the sets of categories that could replace `result.flagged_category`, best first."""
    if result.verdict is Verdict.MISSPELT:
        return [(result.best_category,)] if result.best_category else []
    if result.verdict is Verdict.OK and (result.missing_categories or len(result.categories) > 1):
        return []  # A further suggestion is no reason to give up a category that fits.
    names = [name for name, _ in result.displayed_suggestions]
    # Replacing an unlisted category with another that the post states removes it.
    if result.verdict is not Verdict.UNLISTED:
        names = [name for name in names if name not in result.categories]
    replacements: list[tuple[str, ...]] = [(name,) for name in names]
    if replacements and len(result.suggested_categories) > 1:
        replacements.insert(0, result.suggested_categories)
    return replacements


def locate_category(workspace: Workspace, post: Post, name: str | None) -> TextRange:
    """Return the range of the category `name` in the source of `post`."""
    key = get_term_key(name or "")
    return find_term_range(
        workspace.site.read_source_text(post),
        post.path.rpartition(".")[2],
        [*workspace.generator.get_term_fields(post.path, Taxonomy.CATEGORY), *_USUAL_FIELDS],
        lambda item_name: get_term_key(item_name) == key,
    )


def needs_suggestion(draft: PostResult) -> bool:
    if draft.verdict is Verdict.UNJUDGED:
        return draft.needs_category and not draft.category and bool(draft.suggestions)
    return draft.verdict in FINDING_VERDICTS or (draft.verdict is Verdict.DOUBT and draft.fits)


def describe_draft(draft: PostResult) -> str:
    if draft.category is not None:
        return draft.message
    return ". ".join(filter(None, [describe_suggestions(draft), draft.post.header_warning]))


def describe_suggestions(result: PostResult) -> str:
    """Return the suggested categories with their probabilities, or why there are none."""
    if not result.suggestions:
        return result.post.read_error or "too few categories to suggest one"
    if not result.fits:
        return "fits none of your categories"
    if not result.displayed_suggestions:
        return "no category stands out"
    # On a site with several categories a post, "+" joins the ones to write together.
    together: list[str] = []
    alternatives: list[str] = []
    for name, probability in result.displayed_suggestions:
        group = together if name in result.suggested_categories else alternatives
        group.append(f"{name} {format_probability(probability)}")
    ranking = ", ".join(filter(None, [" + ".join(together), *alternatives]))
    reason = result.uncertainty_reason
    return f"{ranking} (not sure: {reason})" if reason else ranking
