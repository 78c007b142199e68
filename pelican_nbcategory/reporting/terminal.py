"""Terminal output. Text from posts is escaped, and is never interpreted as markup."""

import os
from collections.abc import Iterable, Sequence
from typing import TextIO

lazy from rich.cells import cell_len
lazy from rich.console import Console
lazy from rich.text import Text

from ..text.escaping import escape_unprintable
from ..verdict import FINDING_VERDICTS, Verdict
from .commands import CommandFormatter
lazy from ..analysis.results import FIELD_LABELS, Evidence
lazy from ..application.diagnostics import Diagnostic
lazy from ..content.posts import Post
lazy from ..model.metrics import Metrics
lazy from ..text.formatting import format_percent
lazy from . import messages

type StyledText = str | tuple[str, str]


class Terminal:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream
        self._console = None
        if stream.isatty() and not os.environ.get("NO_COLOR"):
            self._console = Console(file=stream, highlight=False, soft_wrap=True)

    def print_line(self, *parts: StyledText) -> None:
        pairs = ((part, "") if isinstance(part, str) else part for part in parts)
        escaped = [
            (escape_unprintable(text, self._stream.encoding), style) for text, style in pairs
        ]
        if self._console:
            self._console.print(Text.assemble(*escaped))
        else:
            print("".join(text for text, _ in escaped), file=self._stream)

    def print_heading(self, text: str) -> None:
        self.print_line()
        self.print_line((text, "bold"))

    def print_table(
        self, header: Sequence[str], rows: Iterable[Sequence[str]], left_aligned_count: int = 1
    ) -> None:
        """Print a table whose first `left_aligned_count` columns are aligned left."""
        cells = [list(map(escape_unprintable, row)) for row in (header, *rows)]
        widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
        for row_index, row in enumerate(cells):
            line = ""
            for column_index, (cell, width) in enumerate(zip(row, widths, strict=True)):
                padding = " " * (width - cell_len(cell))
                is_left_aligned = column_index < left_aligned_count
                line += "  " + (cell + padding if is_left_aligned else padding + cell)
            self.print_line((line.rstrip(), "" if row_index else "dim"))

    def print_verdict(self, location: str, label: str, message: str) -> None:
        color = "red" if label in FINDING_VERDICTS or label == Verdict.UNREADABLE else "cyan"
        self.print_line((location, "bold"), ": ", (str(label), color), ": ", message)


def print_diagnostic(
    terminal: Terminal, diagnostic: Diagnostic, commands: CommandFormatter
) -> None:
    location = f"{commands.format_post_path(diagnostic.result.post)}:{diagnostic.line_number}"
    terminal.print_verdict(location, diagnostic.code, diagnostic.message)
    for kind, command in messages.format_fix_commands(diagnostic, commands).items():
        terminal.print_line((f"  {kind + ':':6}", "dim"), command)


def print_metrics(terminal: Terminal, metrics: Metrics) -> None:
    if metrics.balanced_accuracy_interval:
        low, high = map(format_percent, metrics.balanced_accuracy_interval)
        terminal.print_heading(
            f"How far to trust this ({metrics.posts_scored:,} posts, each left out in turn)"
        )
        terminal.print_line(
            f"  balanced accuracy  {format_percent(metrics.balanced_accuracy)} ({low} to {high})"
        )
        terminal.print_line(f"  accuracy           {format_percent(metrics.accuracy)}")
        terminal.print_line(f"  macro F1           {format_percent(metrics.macro_f1)}")
        terminal.print_line(f"  majority baseline  {format_percent(metrics.majority_baseline)}")


def print_evidence(terminal: Terminal, evidence: Evidence) -> None:
    """Print the short form of an explanation."""
    for name, words in evidence.explanation.reasons_by_category:
        terminal.print_line((f"  for {name}: ", "dim"), ", ".join(words) or "no word in particular")
    for post, category in evidence.similar_posts:
        terminal.print_line(("  similar: ", "dim"), _format_similar_post(post, category))


def print_explanation(terminal: Terminal, evidence: Evidence, commands: CommandFormatter) -> None:
    explanation = evidence.explanation

    def print_contributions(label: str, contributions: Iterable[tuple[str, float]]) -> None:
        rows = [*contributions, ("margin", explanation.margin)]
        terminal.print_table((label, "push"), ((name, f"{weight:+.2f}") for name, weight in rows))

    terminal.print_heading(
        f"{explanation.category} (+) against {explanation.competing_category} (-), in log odds"
    )
    print_contributions("field", ((FIELD_LABELS[name], w) for name, w in explanation.fields))
    terminal.print_line()
    remainder = ("(everything else)", explanation.rest)
    print_contributions("word", [*explanation.words_for, *explanation.words_against, remainder])
    if evidence.similar_posts:
        terminal.print_heading("Most similar posts")
    for post, category in evidence.similar_posts:
        terminal.print_line(
            f"  {_format_similar_post(post, category)}  ", (commands.format_post_path(post), "dim")
        )


def _format_similar_post(post: Post, category: str | None) -> str:
    return f"{post.title} ({category or 'no category'})"
