"""Per-category post counts, precision and recall, arranged as a tree."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from ..content.taxonomy import Term
from .evidence import get_category_keywords
from .results import CategoryReport, PostResult
from .verdicts import PostAuditor


def build_category_reports(
    auditor: PostAuditor, results: Sequence[PostResult]
) -> list[CategoryReport]:
    """Return the reports in preorder, largest sibling first. `results` covers every post.

    A parent that no post states is included, with a `post_count` of zero.
    """
    post_counts, total_counts, terms = _count_posts(auditor)
    stated_counts, predicted_counts, hit_counts = _count_outcomes(results)
    keywords = {} if auditor.notice else get_category_keywords(auditor.training)
    # The recursive closure is a reference cycle, which must not keep the classifier in memory.
    catch_all_keys = auditor.assignments.catch_all_keys
    children: defaultdict[str | None, list[Term]] = defaultdict(list)
    for term in sorted(terms.values(), key=lambda term: (-total_counts[term.key], term.name)):
        children[term.ancestor_keys[-1] if term.ancestor_keys else None].append(term)

    def build_subtrees(parent: Term | None, depth: int) -> Iterator[CategoryReport]:
        for term in children[parent.key if parent else None]:
            name = term.name
            is_catch_all = term.key in catch_all_keys
            # A catch-all or a one-post category is never predicted for its own posts.
            is_scored = post_counts[term.key] > 1 and not is_catch_all
            stated_count = stated_counts[name] if is_scored else 0
            predicted_count = predicted_counts[name]
            has_precision = stated_count and predicted_count
            yield CategoryReport(
                name=name,
                post_count=post_counts[term.key],
                total_post_count=total_counts[term.key],
                recall=hit_counts[name] / stated_count if stated_count else None,
                precision=hit_counts[name] / predicted_count if has_precision else None,
                is_catch_all=is_catch_all,
                words=keywords.get(name, ()),
                parent=parent.name if parent else None,
                depth=depth,
            )
            yield from build_subtrees(term, depth + 1)

    return list(build_subtrees(None, 0))


def _count_posts(auditor: PostAuditor) -> tuple[Counter[str], Counter[str], dict[str, Term]]:
    """Return, by key: published post counts, the same including descendants, and the terms."""
    label_sets = Counter(
        auditor.get_categories(post_index)
        for post_index, post in enumerate(auditor.site.posts)
        if post.status == "published"
    )
    post_counts: Counter[str] = Counter()
    total_counts: Counter[str] = Counter()
    stated_terms, ancestors = {}, {}
    for categories, post_count in sorted(label_sets.items()):
        member_keys = set()
        for term in categories:
            stated_terms[term.key] = term
            post_counts[term.key] += post_count
            member_keys |= {term.key, *term.ancestor_keys}
            for name, key in zip(term.ancestor_names, term.ancestor_keys, strict=True):
                ancestors[key] = Term(name, slug="", is_nested=True)
        total_counts.update(dict.fromkeys(member_keys, post_count))
    return post_counts, total_counts, ancestors | stated_terms


def _count_outcomes(
    results: Sequence[PostResult],
) -> tuple[Counter[str], Counter[str], Counter[str]]:
    """Return, by name, the number of scored posts that state it, are predicted it, and both."""
    outcomes = Counter(
        (result.categories, result.predicted_categories)
        for result in results
        if result.predicted_category
    )
    stated_counts: Counter[str] = Counter()
    predicted_counts: Counter[str] = Counter()
    hit_counts: Counter[str] = Counter()
    for (stated, predicted), post_count in outcomes.items():
        stated_counts.update(dict.fromkeys(stated, post_count))
        predicted_counts.update(dict.fromkeys(predicted, post_count))
        hit_counts.update(dict.fromkeys(set(stated).intersection(predicted), post_count))
    return stated_counts, predicted_counts, hit_counts
