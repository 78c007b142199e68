"""The reasons why a suggestion is not confident. Importing this does not load NumPy."""

from enum import StrEnum


class Uncertainty(StrEnum):
    """Each value is the reason's code in JSON."""

    INSUFFICIENT_DATA = "insufficient-data"
    NOT_PREDICTIVE = "not-predictive"
    NOT_ALLOWED = "not-allowed"
    STATED_LABEL = "stated-label"
    CLOSE_ALTERNATIVE = "close-alternative"
    SMALL_CATEGORY = "small-category"
    MISSING_NAME = "missing-name"
    MISSING_TAGS = "missing-tags"
    INACTIVE_CATEGORY = "inactive-category"
    BROAD_CATEGORY = "broad-category"
    WEAK_RESEMBLANCE = "weak-resemblance"

    @property
    def description(self) -> str:
        """A clause about the post and its first suggestion, to follow "not sure: "."""
        return _DESCRIPTIONS[self]


_DESCRIPTIONS = {
    Uncertainty.INSUFFICIENT_DATA: "there is too little text to learn from",
    Uncertainty.NOT_PREDICTIVE: "the text does not predict this site's categories",
    Uncertainty.NOT_ALLOWED: "it is more like a category outside NBCATEGORY_ALLOWED",
    Uncertainty.STATED_LABEL: "its present category may be right",
    Uncertainty.CLOSE_ALTERNATIVE: "another category is possible",
    Uncertainty.SMALL_CATEGORY: "the category has few posts to compare it with",
    Uncertainty.MISSING_NAME: "it mentions the category's name less than its posts do",
    Uncertainty.MISSING_TAGS: "it lacks the category's usual tags",
    Uncertainty.INACTIVE_CATEGORY: "the category was little used around its date",
    Uncertainty.BROAD_CATEGORY: "posts on other subjects also resemble this category",
    Uncertainty.WEAK_RESEMBLANCE: "it may be on a subject that has no category yet",
}
