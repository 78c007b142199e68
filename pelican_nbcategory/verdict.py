"""The outcomes of auditing a post."""

from enum import StrEnum


class Verdict(StrEnum):
    """Members are declared in descending order of severity."""

    MISMATCH = "mismatch"
    MISSPELT = "misspelt"
    UNLISTED = "unlisted"
    UNREADABLE = "unreadable"
    MISSING = "missing"
    DOUBT = "doubt"
    UNJUDGED = "unjudged"
    CONFIRMED = "confirmed"
    OK = "ok"


FINDING_VERDICTS = frozenset(
    {Verdict.MISMATCH, Verdict.MISSPELT, Verdict.UNLISTED, Verdict.MISSING}
)
FAIL_ON_VERDICTS = FINDING_VERDICTS | {Verdict.UNREADABLE, Verdict.DOUBT, Verdict.UNJUDGED}
