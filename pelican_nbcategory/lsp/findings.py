"""The diagnostics of `check` for a buffer, and their fixes as code actions."""

from collections.abc import Iterator

from lsprotocol import types

from ..analysis.results import PostResult
from ..application.diagnostics import (
    DRAFT_CODE,
    Diagnostic,
    Fix,
    FixKind,
    Severity,
    diagnose_post,
    get_fixes,
)
from ..application.editing import plan_text_edit
from ..application.failure_policy import FailurePolicy, split_result
from ..application.unsaved import PostView
from ..application.workspace import Workspace
from ..errors import UserError
from ..text.formatting import format_list
from ..verdict import Verdict
from .buffer import Buffer

DIAGNOSTIC_SOURCE = "nbcategory"
_POLICY = FailurePolicy(has_named_files=True)
_SEVERITIES = {
    Severity.ERROR: types.DiagnosticSeverity.Error,
    Severity.WARNING: types.DiagnosticSeverity.Warning,
    Severity.NOTICE: types.DiagnosticSeverity.Information,
}
_SETTLED_VERDICTS = (Verdict.OK, Verdict.CONFIRMED, Verdict.UNJUDGED)


def list_diagnostics(
    workspace: Workspace, result: PostResult, buffer: Buffer
) -> list[types.Diagnostic]:
    return [_convert_diagnostic(d, buffer) for d in diagnose_post(workspace, result, _POLICY)]


def list_code_actions(
    view: PostView, buffer: Buffer, *, use_versions: bool
) -> list[types.CodeAction]:
    """Return an action for each fix that the planner verifies. No file is written."""
    workspace, result = view.workspace, view.audit_post()
    path, actions = result.post.path, []
    diagnostics = diagnose_post(workspace, result, _POLICY)
    for fix, part in _iterate_fixes(view, result):
        try:
            edit = plan_text_edit(workspace, [fix.create_operation(path)], path, buffer.text)
        except UserError:
            continue
        title = _format_title(fix, part)
        if edit.pins_url:
            title += f" (pins the current URL, {edit.edited_post.url})"
        fixed = [
            diagnostic
            for diagnostic in diagnostics
            if diagnostic.result == part and fix.kind in (FixKind.APPLY, FixKind.KEEP)
        ]
        action = types.CodeAction(
            title,
            types.CodeActionKind.QuickFix,
            diagnostics=[_convert_diagnostic(diagnostic, buffer) for diagnostic in fixed] or None,
            is_preferred=fix.kind is FixKind.APPLY and any(fix == d.fixes[0] for d in fixed),
            edit=_create_workspace_edit(buffer, edit.after, use_versions=use_versions),
        )
        actions.append(action)
    return actions


def _iterate_fixes(view: PostView, result: PostResult) -> Iterator[tuple[Fix, PostResult]]:
    if result.post.read_error:
        return
    is_settled = result.verdict in _SETTLED_VERDICTS and not result.needs_category
    content_directory, seen = view.workspace.site.content_directory, set()
    for part in split_result(result):
        for fix in get_fixes(part, content_directory, include_alternatives=True):
            if fix not in seen and (fix.kind is FixKind.ADD or not is_settled):
                seen.add(fix)
                yield fix, part
    (suggestions,) = view.previewer.tag_suggester.suggest_tags([view.post_index])
    if tags := tuple(suggestion.tag for suggestion in suggestions if suggestion.confident):
        yield Fix(FixKind.ADD_TAGS, tags), result


def _format_title(fix: Fix, result: PostResult) -> str:
    names = format_list(fix.names)
    match fix.kind:
        case FixKind.APPLY if result.verdict is Verdict.MISSPELT:
            return f"Correct {fix.old_name} to {names}"
        case FixKind.APPLY:
            return f"File under {names}" + (f" instead of {fix.old_name}" if fix.old_name else "")
        case FixKind.ADD:
            return f"Add the category {names}"
        case FixKind.ADD_TAGS:
            return f"Add the {'tags' if len(fix.names) > 1 else 'tag'} {names}"
        case FixKind.KEEP:
            return (
                f"Keep in {format_list(result.categories)}"
                if result.categories
                else "Keep with no category"
            )


def _create_workspace_edit(
    buffer: Buffer, new_text: str, *, use_versions: bool
) -> types.WorkspaceEdit:
    """With `use_versions`, the client rejects the edit if the buffer has changed since."""
    edit = buffer.compute_edit(new_text)
    if not use_versions:
        return types.WorkspaceEdit(changes={buffer.uri: [edit]})
    document = types.OptionalVersionedTextDocumentIdentifier(buffer.uri, buffer.version)
    return types.WorkspaceEdit(document_changes=[types.TextDocumentEdit(document, [edit])])


def _convert_diagnostic(diagnostic: Diagnostic, buffer: Buffer) -> types.Diagnostic:
    is_hint = diagnostic.code == DRAFT_CODE
    return types.Diagnostic(
        buffer.convert_range(diagnostic.range),
        diagnostic.message,
        severity=types.DiagnosticSeverity.Hint if is_hint else _SEVERITIES[diagnostic.severity],
        code=str(diagnostic.code),
        source=DIAGNOSTIC_SOURCE,
    )
