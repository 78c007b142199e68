"""Which results fail a check or a build, and the exit status that follows."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..analysis.results import PostResult, Suggestion
from ..errors import EXIT_ERROR
from ..text.formatting import format_count
from ..verdict import Verdict

EXIT_SUCCESS = 0
EXIT_FINDINGS = 1


@dataclass(frozen=True)
class FailurePolicy:
    """By default every finding fails, and an unreadable post only if `has_named_files`.

    `fail_on` replaces that default with an explicit set of verdicts, in which drafts never fail.
    """

    fail_on: frozenset[Verdict] | None = None
    has_named_files: bool = False

    def get_failing_verdict(self, result: PostResult) -> Verdict | None:
        """Return the verdict under which `result` fails, or None if it passes."""
        if self.fail_on is None:
            is_named_error = self.has_named_files and result.post.read_error
            return result.verdict if result.is_finding or is_named_error else None
        if result.is_draft:
            return None
        if result.verdict in self.fail_on:
            return result.verdict
        if result.post.is_too_large:
            implied = Verdict.UNREADABLE
        elif result.verdict is Verdict.UNJUDGED and result.needs_category and not result.category:
            implied = Verdict.MISSING  # No post of the site has a category.
        else:
            return None
        return implied if implied in self.fail_on else None

    def get_exit_status(self, results: Sequence[PostResult], generator_name: str) -> int:
        """Return the exit status of a `check` of `results`."""
        # Pelican logs the files that it drops. For other generators this is the only report.
        reports_read_errors = generator_name != "Pelican" and self.fail_on is None
        if reports_read_errors and any(result.post.read_error for result in results):
            return EXIT_ERROR
        return EXIT_FINDINGS if any(map(self.list_failing_verdicts, results)) else EXIT_SUCCESS

    def list_failing_verdicts(self, result: PostResult) -> list[Verdict]:
        """Return the failing verdicts of all the categories of one post."""
        return list(filter(None, map(self.get_failing_verdict, split_result(result))))


def split_result(result: PostResult) -> list[PostResult]:
    """Return one result per misspelt or unlisted category if there are several, else `result`."""
    if len(result.category_errors) < 2:
        return [result]
    first, *others = result.category_errors
    return [result._replace(message=first.message)] + [
        result._replace(
            verdict=error.verdict,
            message=error.message,
            flagged_category=error.category,
            suggestions=(Suggestion(error.replacement, 1),) if error.replacement else (),
            fits=True,
        )
        for error in others
    ]


def find_build_failure(results: Sequence[PostResult], fail_on: frozenset[Verdict]) -> str:
    """Return why a build with NBCATEGORY_FAIL_ON set to `fail_on` fails, or "" if it passes."""
    if fail_on and all(result.post.read_error for result in results):
        return "NBCATEGORY_FAIL_ON is set, and no post was read."
    failures = list(filter(None, map(FailurePolicy(fail_on).list_failing_verdicts, results)))
    if not failures:
        return ""
    subject = format_count(len(failures), "post fails", "posts fail")
    return f"{subject} NBCATEGORY_FAIL_ON ({', '.join(sorted(set().union(*failures)))})."
