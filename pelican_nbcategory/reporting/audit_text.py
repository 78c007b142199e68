"""Print an audit in the terminal."""

from collections.abc import Sequence

from ..analysis.results import Audit, CategoryReport
from ..content.duplicates import DuplicateGroup, TagReport
from ..content.posts import Post, find_edit_blocker
from ..text.formatting import format_count, format_list, format_percent, format_probability
from ..verdict import Verdict
from . import messages
from .commands import CommandFormatter
from .terminal import Terminal, print_metrics

_MAX_UNREADABLE_LINES = 5


def print_audit(terminal: Terminal, audit: Audit, commands: CommandFormatter) -> None:
    terminal.print_line((messages.format_summary(audit), "bold"))
    for line in messages.format_build_log(audit, commands):
        terminal.print_line("  ", line)
    unreadable = audit.filter_by_verdict(Verdict.UNREADABLE)
    for result in unreadable[:_MAX_UNREADABLE_LINES]:
        terminal.print_line("  ", messages.format_verdict_line(result, commands))
    if omitted_count := len(unreadable[_MAX_UNREADABLE_LINES:]):
        command = commands.format_command("check")
        terminal.print_line(f"  {omitted_count:,} more unreadable: run {command}")
    if notice := audit.non_post_notice:
        terminal.print_line("  ", notice)
    print_metrics(terminal, audit.metrics)
    _print_categories(terminal, audit.categories)
    _print_missing_categories(terminal, audit, commands)
    _print_advice(terminal, audit, commands)
    print_tag_report(terminal, audit.tag_report, commands)


def print_tag_report(terminal: Terminal, report: TagReport, commands: CommandFormatter) -> None:
    if not report.tag_count:
        return
    terminal.print_heading("Tags")
    tag_count = format_count(report.tag_count, "tag")
    terminal.print_line(f"  {tag_count}, {report.single_use_count:,} used only once")
    certain = [group for group in report.duplicates if group.kind.is_certain]
    for group in certain:
        _print_duplicate_group(terminal, group)
    if len(certain) == 1:
        _print_command(terminal, "merge", _format_merge_command(certain[0], commands))
    elif certain:
        command = commands.format_command("rename", "--twins", "--tag")
        _print_command(terminal, f"merge all {len(certain):,}", command)
    if guesses := [group for group in report.duplicates if not group.kind.is_certain]:
        terminal.print_line(
            "  Possibly the same: read their posts first. NBCATEGORY_DISTINCT silences a pair."
        )
    for group in guesses:
        _print_duplicate_group(terminal, group)
        _print_post_paths(terminal, group.posts, commands)
        _print_command(terminal, "merge", _format_merge_command(group, commands))


def _print_categories(terminal: Terminal, categories: Sequence[CategoryReport]) -> None:
    if not categories:
        return
    terminal.print_heading("Categories")
    is_nested = any(category.depth for category in categories)
    header = ["category", "posts", *(["with children"] if is_nested else []), "recall", "precision"]
    parents = {category.parent for category in categories}
    rows = []
    for category in categories:
        row = ["  " * category.depth + category.name, f"{category.post_count:,}"]
        if is_nested:
            row.append(f"{category.total_post_count:,}" if category.name in parents else "")
        rows.append([*row, format_percent(category.recall), format_percent(category.precision)])
    terminal.print_table(header, rows)


def _print_missing_categories(terminal: Terminal, audit: Audit, commands: CommandFormatter) -> None:
    if results := [result for result in audit.posts if result.missing_categories]:
        terminal.print_heading("Posts that probably belong in a further category")
    for result in results:
        path = commands.format_post_path(result.post)
        for name, probability in result.missing_categories:
            terminal.print_line(f"  {path}: {name} {format_probability(probability)}")
            if not find_edit_blocker(result.post, commands.content_directory):
                _print_command(terminal, "add", commands.format_command("add", name, path))


def _print_advice(terminal: Terminal, audit: Audit, commands: CommandFormatter) -> None:
    if audit.warnings:
        terminal.print_heading("Advice")
    for warning in sorted(audit.warnings, key=lambda warning: warning.is_guess):
        label = f"{warning.kind} (a guess)" if warning.is_guess else warning.kind
        terminal.print_line("  ", (label, "yellow"), ": ", warning.message)
        _print_post_paths(terminal, warning.posts, commands)
        _print_command(terminal, "run", messages.get_advice_command(warning, commands))


def _print_command(terminal: Terminal, label: str, command: str) -> None:
    """`command` is empty if it would be refused."""
    if command:
        terminal.print_line((f"    {label}: ", "dim"), command)


def _format_merge_command(group: DuplicateGroup, commands: CommandFormatter) -> str:
    variants = (variant.name for variant in group.variants)
    return commands.format_command("rename", *variants, "--to", group.canonical.name, "--tag")


def _print_duplicate_group(terminal: Terminal, group: DuplicateGroup) -> None:
    usages = group.canonical, *group.variants
    spellings = ", ".join(f"{usage.name} ({usage.post_count:,})" for usage in usages)
    terminal.print_line("  ", (group.kind.value, "yellow"), f": {spellings}")


def _print_post_paths(
    terminal: Terminal, posts: Sequence[Post], commands: CommandFormatter
) -> None:
    if posts:
        paths = format_list(list(map(commands.format_post_path, posts)))
        terminal.print_line(("    posts: ", "dim"), paths)
