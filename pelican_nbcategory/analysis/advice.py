"""Advice on the categories themselves: their names, sizes and separability."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from ..content.taxonomy import Taxonomy, get_term_key
from ..model.metrics import ConfusionMatrix
from ..text.formatting import format_count, format_list, format_percent
from ..verdict import Verdict
from .merges import MergeFinder
from .name_advice import get_collision_advice, get_duplicate_advice, get_list_advice
from .results import Advice, CategoryProposal, CategoryReport, PostResult
from .verdicts import PostAuditor

# Acting on the first items of a kind brings up the next ones.
_MAX_ITEMS_PER_KIND = 5
_MAX_MERGES = 20
_MIN_LARGE_CATEGORY_POSTS = 10
_LARGE_CATCH_ALL_SHARE = 0.25
_LOW_RECALL = 0.4
# Two categories are confused if this share of each, on average, is predicted as the other.
_MIN_CONFUSION_RATE = 0.2
_MIN_CONFUSED_POSTS = 5
# They are one topic only if they are of similar size, the classifier often confuses them, and
# it recognizes them well as a pair.
_MAX_MERGE_SIZE_RATIO = 2
_MIN_MERGE_CONFUSION_RATE = 0.25
_MIN_MERGED_RECALL = 0.85


def collect_advice(
    auditor: PostAuditor,
    results: Sequence[PostResult],
    categories: Sequence[CategoryReport],
    confusion: ConfusionMatrix,
    proposals: Sequence[CategoryProposal],
) -> list[Advice]:
    """Return the audit's warnings. `results` has one item for every post."""
    # A misspelt category is already a finding.
    misspelled_names = {
        error.category
        for result in results
        for error in result.category_errors
        if error.verdict is Verdict.MISSPELT and result.post.status == "published"
    }
    topic_sizes = {
        category.name: category.post_count
        for category in sorted(categories, key=lambda category: -category.post_count)
        if category.post_count and not (category.is_catch_all or category.name in misspelled_names)
    }
    finder = MergeFinder(auditor, Taxonomy.CATEGORY)
    advice = _get_name_advice(finder, topic_sizes, misspelled_names)
    advice += get_collision_advice(MergeFinder(auditor, Taxonomy.TAG))
    # `confusion` counts first categories only, which misrepresents a multilabel site.
    if not auditor.notice and not auditor.is_multilabel:
        advice += _get_confusion_advice(finder, confusion)
    if auditor.notice and not auditor.training.insufficient_data_reason:
        remedy = "Unless they mark something else, such as authors, regroup the posts by subject."
        advice.append(Advice("not-predictive", (), f"{auditor.notice.capitalize()}. {remedy}"))
    if topic_sizes:
        advice += _get_catch_all_advice(results, proposals)
    return [*advice, *_get_size_advice(topic_sizes, auditor.settings.small_class)]


def _get_name_advice(
    finder: MergeFinder, sizes: Mapping[str, int], misspelled_names: set[str]
) -> list[Advice]:
    """`sizes` has the largest category first."""
    lists = list(get_list_advice(sizes, finder.site.generator_name))
    list_names = {advice.categories[0] for advice in lists}
    single_sizes = {name: size for name, size in sizes.items() if name not in list_names}
    ignored_keys = set(map(get_term_key, list_names | misspelled_names))
    return [
        *get_collision_advice(finder, ignored_keys),
        *lists[:_MAX_ITEMS_PER_KIND],
        *islice(get_duplicate_advice(finder, single_sizes), _MAX_MERGES),
    ]


def _get_size_advice(sizes: Mapping[str, int], small_class: int) -> Iterator[Advice]:
    if small_names := [name for name, size in sizes.items() if 1 < size < small_class]:
        names = format_list([f"{name} ({sizes[name]})" for name in small_names])
        verb = "has" if len(small_names) == 1 else "each have"
        yield Advice(
            "small-class",
            tuple(small_names),
            f"{names} {verb} fewer than {small_class} posts. "
            f"One post moves such a category's figures by {100 // (small_class - 1)} points or "
            "more, so read them as rough. Write more there, or fold it into a larger category.",
        )
    if single_post_names := [name for name, size in sizes.items() if size == 1 < small_class]:
        verb = "has" if len(single_post_names) == 1 else "each have"
        yield Advice(
            "small-class",
            tuple(single_post_names),
            f"{format_list(single_post_names)} {verb} one post and cannot be judged. "
            "That is fine for a new category; if no more will follow, a tag may do.",
        )


def _get_catch_all_advice(
    results: Sequence[PostResult], proposals: Sequence[CategoryProposal]
) -> Iterator[Advice]:
    labeled = [r for r in results if r.category and r.post.status == "published"]
    sizes = Counter(result.categories[0] for result in labeled if result.has_catch_all_category)
    post_count, catch_alls = sizes.total(), sorted(sizes, key=lambda name: (-sizes[name], name))
    share = post_count / len(labeled)
    if post_count >= _MIN_LARGE_CATEGORY_POSTS and share > _LARGE_CATCH_ALL_SHARE:
        names = format_list([f"{proposal.name} ({len(proposal.posts)})" for proposal in proposals])
        suggestion = f" New categories that they could form: {names}." if proposals else ""
        yield Advice(
            "large-catch-all",
            tuple(catch_alls),
            f"{format_count(post_count, 'post')}, {format_percent(share)} of the site, are in "
            f"{format_list(catch_alls)}, which names no topic. Readers cannot find them by "
            "category: move those that have a good suggestion, or give the rest a category."
            f"{suggestion}",
        )


def _get_confusion_advice(finder: MergeFinder, confusion: ConfusionMatrix) -> list[Advice]:
    pairs = list(islice(_find_confused_pairs(finder, confusion), _MAX_ITEMS_PER_KIND))
    confused_names = {name for advice in pairs for name in advice.categories}
    generator_name = finder.site.generator_name
    unpredictable = _find_unpredictable_categories(confusion, confused_names, generator_name)
    return [*pairs, *islice(unpredictable, _MAX_ITEMS_PER_KIND)]


def _find_confused_pairs(finder: MergeFinder, confusion: ConfusionMatrix) -> Iterator[Advice]:
    counts, sizes = confusion.counts, confusion.actual
    error_counts: Counter[tuple[str, str]] = Counter()
    for (first, second), forward in counts.items():
        if second is None or first >= second:
            continue
        backward = counts[second, first]
        if min(forward, backward) >= 2 and forward + backward >= _MIN_CONFUSED_POSTS:
            rates = forward / sizes[first], backward / sizes[second]
            if min(rates) >= _MIN_CONFUSION_RATE / 2 and sum(rates) / 2 >= _MIN_CONFUSION_RATE:
                error_counts[first, second] = forward + backward
    for (first, second), error_count in error_counts.most_common():
        if not finder.can_merge(first, second):
            continue
        summary = (
            f"The text does not tell {first} from {second} well: {error_count} of their "
            f"{sizes[first] + sizes[second]} posts read like the other."
        )
        if _is_one_topic(finder, confusion, first, second):
            yield _advise_topic_merge(finder, confusion, first, second, summary)
        else:
            remedy = (
                "If they mark different subjects, check that their posts are filed by one rule."
            )
            yield Advice("confused", (first, second), f"{summary} {remedy}")


def _is_one_topic(finder: MergeFinder, confusion: ConfusionMatrix, first: str, second: str) -> bool:
    """Confusion alone is no evidence, since a topic is also confused with a broader category."""
    counts, sizes = confusion.counts, (confusion.actual[first], confusion.actual[second])
    error_count = counts[first, second] + counts[second, first]
    merged_correct_count = error_count + counts[first, first] + counts[second, second]
    return (
        max(sizes) <= _MAX_MERGE_SIZE_RATIO * min(sizes)
        and error_count >= _MIN_MERGE_CONFUSION_RATE * sum(sizes)
        and merged_correct_count >= _MIN_MERGED_RECALL * sum(sizes)
        and not finder.is_separate_topic(first, second)
        and not finder.is_separate_topic(second, first)
    )


def _advise_topic_merge(
    finder: MergeFinder, confusion: ConfusionMatrix, first: str, second: str, summary: str
) -> Advice:
    before = confusion.metrics.balanced_accuracy
    after = confusion.merge_classes(first, second).metrics.balanced_accuracy
    effect = "leave one category"
    if after is not None:
        effect = f"take balanced accuracy from {format_percent(before)} to {format_percent(after)}"
    is_first_larger = confusion.actual[first] >= confusion.actual[second]
    source, target = (second, first) if is_first_larger else (first, second)
    return Advice(
        "confused",
        (first, second),
        f"{summary} Merging them would {effect}. "
        "Merge them unless the difference matters to your readers.",
        merge=(source, target),
        is_guess=True,
        posts=finder.get_posts(source),
    )


def _find_unpredictable_categories(
    confusion: ConfusionMatrix, excluded_names: set[str], generator_name: str
) -> Iterator[Advice]:
    # A plain directory has no settings.
    remedy = "add it to NBCATEGORY_CATCH_ALL" if generator_name else "rename it to Misc"
    for name, size in confusion.actual.most_common():
        correct_count = confusion.counts[name, name]
        has_low_recall = size >= _MIN_LARGE_CATEGORY_POSTS and correct_count < _LOW_RECALL * size
        if has_low_recall and name not in excluded_names:
            yield Advice(
                "unpredictable",
                (name,),
                f"Only {correct_count} of the {size} posts in {name} are recognised by their "
                f"text. If it is a mixed bag, {remedy}, and it will not be suggested.",
            )
