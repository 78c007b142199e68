"""Messages for the build log, the terminal, GitHub annotations and the audit page."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ..analysis.results import Advice, Audit, PostResult
from ..application.diagnostics import (
    Diagnostic,
    FixKind,
    Severity,
    describe_draft,
    needs_suggestion,
)
from ..application.failure_policy import split_result
from ..text.escaping import escape_unprintable
from ..text.formatting import format_count, format_percent
from ..verdict import Verdict
from .commands import CommandFormatter

_MAX_LOGGED_FINDINGS = 10
_MAX_LOGGED_MISSING = 5
_MAX_LOGGED_DRAFTS = 5
# GitHub drops a step's further annotations of the same severity.
_MAX_ANNOTATIONS = 10
_FINDING_DESCRIPTIONS = {
    Verdict.MISMATCH: "probably misfiled",
    Verdict.MISSPELT: "misspelt",
    Verdict.UNLISTED: "in an unlisted category",
    Verdict.MISSING: "with no category",
}


def format_sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if text.endswith(".") else ".")


def format_headline(audit: Audit) -> str:
    if finding_count := len(audit.findings):
        return f"{format_count(finding_count, 'post needs', 'posts need')} a look."
    if audit.notice:
        return format_sentence(audit.notice)
    if unreadable_count := len(audit.filter_by_verdict(Verdict.UNREADABLE)):
        files = format_count(unreadable_count, "file")
        return f"No post looks misfiled, but {files} cannot be read."
    return "No post looks misfiled."


def format_summary(audit: Audit) -> str:
    results = [result for result in audit.posts if not result.is_draft]
    counts = Counter(result.verdict for result in results)
    findings = ", ".join(
        f"{counts[verdict]:,} {description}"
        for verdict, description in _FINDING_DESCRIPTIONS.items()
        if counts[verdict]
    )
    parts = list(filter(None, [findings, audit.notice])) or ["none looks misfiled"]
    if catch_all_count := sum(map(_is_catch_all_doubt, results)):
        parts.append(f"{catch_all_count:,} in a catch-all can be filed")
    if doubt_count := counts[Verdict.DOUBT] - catch_all_count:
        parts.append(format_count(doubt_count, "doubt"))
    if audit.metrics.balanced_accuracy is not None:
        parts.append(f"balanced accuracy {format_percent(audit.metrics.balanced_accuracy)}")
    readable_count = counts.total() - counts[Verdict.UNREADABLE]
    return f"{format_count(readable_count, 'post')}: {'; '.join(parts)}."


def format_verdict_line(result: PostResult, commands: CommandFormatter) -> str:
    return f"{commands.format_post_path(result.post)}: {result.verdict}: {result.message}"


def format_fix_commands(diagnostic: Diagnostic, commands: CommandFormatter) -> dict[FixKind, str]:
    """Return the shell command of each fix. A notice needs no action, so it has none."""
    if diagnostic.severity is Severity.NOTICE:
        return {}
    result, fix_commands = diagnostic.result, dict[FixKind, str]()
    for fix in diagnostic.fixes:
        if fix.kind is FixKind.KEEP:
            fix_commands[fix.kind] = commands.format_keep_command(result)
        else:
            fix_commands[fix.kind] = commands.format_apply_command(result, fix.names, fix.old_name)
    return {kind: command for kind, command in fix_commands.items() if command}


def format_build_log(audit: Audit, commands: CommandFormatter) -> Iterator[str]:
    """Yield a line for each finding and draft, up to a limit, and then the commands to run."""
    findings = audit.findings
    if len(audit.filter_by_verdict(Verdict.MISSING)) > _MAX_LOGGED_MISSING:
        findings = [result for result in findings if result.verdict is not Verdict.MISSING]
    oversized = [result for result in audit.posts if result.post.is_too_large]
    for result in findings[:_MAX_LOGGED_FINDINGS] + oversized[:_MAX_LOGGED_FINDINGS]:
        yield from (format_verdict_line(part, commands) for part in split_result(result))

    drafts = [(draft, note) for draft in audit.drafts if (note := _format_draft_note(audit, draft))]
    for draft, note in drafts[:_MAX_LOGGED_DRAFTS]:
        yield f"{commands.format_post_path(draft.post)}: draft: {note}"
    if omitted_count := len(drafts[_MAX_LOGGED_DRAFTS:]):
        yield f"{format_count(omitted_count, 'more draft')}: {commands.format_command('suggest')}"

    if finding_count := len(audit.findings):
        target = "it" if finding_count == 1 else f"all {finding_count:,}"
        yield f"To fix or dismiss {target}: {commands.format_command('review')}"
    if audit.is_unlabeled and any(result.post.status == "published" for result in audit.posts):
        yield f"To find some categories: {commands.format_command('discover')}"
    elif any(map(_is_catch_all_doubt, audit.posts)) and (
        command := commands.format_command("apply", "--all")
    ):
        yield f"To file the confident ones: {command}"


def get_advice_command(advice: Advice, commands: CommandFormatter) -> str:
    if advice.merge:
        return commands.format_command("rename", *advice.merge[:-1], "--to", advice.merge[-1])
    return commands.format_command("discover") if advice.kind == "large-catch-all" else ""


def _is_catch_all_doubt(result: PostResult) -> bool:
    """Return whether a post in a catch-all category has a confident suggestion."""
    return result.has_catch_all_category and result.verdict is Verdict.DOUBT


def _format_draft_note(audit: Audit, draft: PostResult) -> str:
    parts = [describe_draft(draft)] if needs_suggestion(draft) else []
    suggestions = audit.tag_suggestions.get(draft.post.path, ())
    if tags := [suggestion.tag for suggestion in suggestions if suggestion.confident]:
        parts.append(f"tags: {', '.join(tags)}")
    return "; ".join(parts)


def format_annotations(
    diagnostics: Sequence[Diagnostic], commands: CommandFormatter
) -> Iterator[str]:
    """Yield GitHub workflow commands, most urgent first. Those over its limit are log lines."""
    totals, counts = Counter(d.severity for d in diagnostics), Counter[Severity]()
    for diagnostic in sorted(diagnostics, key=lambda diagnostic: diagnostic.result.sort_key):
        severity, code, line = diagnostic.severity, diagnostic.code, diagnostic.line_number
        path = commands.format_post_path(diagnostic.result.post)
        counts[severity] += 1
        if counts[severity] < _MAX_ANNOTATIONS or totals[severity] == _MAX_ANNOTATIONS:
            properties = (
                f"file={_escape_annotation_property(path)},line={line},title=nbcategory {code}"
            )
            body = _escape_annotation_data(_format_annotation_body(diagnostic, commands))
            yield f"::{severity} {properties}::{body}"
            continue
        if counts[severity] == _MAX_ANNOTATIONS:
            omitted_count = totals[severity] - _MAX_ANNOTATIONS + 1
            summary = f"{omitted_count:,} more are listed in this step's log"
            yield f"::{severity} title=nbcategory::{summary}"
        # The runner parses a line as a command if it starts with "::" or contains "##[".
        log_line = f"- {path}:{line}: {code}: {diagnostic.message.splitlines()[0]}"
        yield log_line.replace("##[", "# #[")


def _format_annotation_body(diagnostic: Diagnostic, commands: CommandFormatter) -> str:
    fixes = format_fix_commands(diagnostic, commands)
    lines = (f"{kind.capitalize()}: {command}" for kind, command in fixes.items())
    return "\n".join([diagnostic.message, *lines])


def _escape_annotation_data(text: str) -> str:
    return "%0A".join(escape_unprintable(line).replace("%", "%25") for line in text.split("\n"))


def _escape_annotation_property(text: str) -> str:
    return _escape_annotation_data(text).replace(":", "%3A").replace(",", "%2C")
