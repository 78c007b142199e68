"""Advice on names: two for one term, one page for two terms, or a list read as one name."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import combinations

from ..content.duplicates import DuplicateKind, NameUsage
from ..content.names import normalize_name, split_name_list
from ..content.taxonomy import Taxonomy, get_term_key
from ..text.formatting import format_list
from .merges import MergeFinder
from .results import Advice

_COLLISION_KINDS = {Taxonomy.CATEGORY: "joined-names", Taxonomy.TAG: "joined-tags"}


def get_collision_advice(
    finder: MergeFinder, ignored_keys: Collection[str] = ()
) -> Iterator[Advice]:
    """Report distinct terms that share a slug. Duplicates are to be merged instead."""
    names_by_slug: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for name in sorted(finder.terms, key=lambda name: (-finder.post_counts[name], name)):
        term = finder.terms[name]
        if term.key not in ignored_keys:
            names_by_slug[term.slug].setdefault(term.key, name)
    taxonomy, generator_name = finder.taxonomy, finder.site.generator_name
    for slug, names_by_key in sorted(names_by_slug.items()):
        if len(names_by_key) < 2:
            continue
        duplicates = finder.find_duplicates(names_by_key.values())
        variant_names = {variant.name for group in duplicates for variant in group.variants}
        names = sorted(set(names_by_key.values()) - variant_names)
        if len(names) < 2 or not _can_share_page(finder, names):
            continue
        setting = _get_slug_setting(generator_name, taxonomy, names)
        yield Advice(
            _COLLISION_KINDS[taxonomy],
            tuple(names) if taxonomy is Taxonomy.CATEGORY else (),
            f"{generator_name or 'The site'} gives the {taxonomy.plural} {format_list(names)} "
            f"one page, “{slug}”, so readers see a single {taxonomy}. If they are different, "
            f"rename them{f' or {setting}' if setting else ''}.",
        )


def get_list_advice(sizes: Mapping[str, int], generator_name: str) -> Iterator[Advice]:
    """A real name may have a comma, but then its parts are not in use elsewhere."""
    parts_by_name = {name: split_name_list(name) for name in sizes}
    part_counts = Counter(
        key for parts in parts_by_name.values() for key in set(map(normalize_name, parts))
    )
    names_by_key = {normalize_name(name): name for name in sizes}
    is_pelican = generator_name == "Pelican"
    remedy = "install pelican-more-categories" if is_pelican else "write it as a list"
    for name, parts in parts_by_name.items():
        keys = list(map(normalize_name, parts))
        if len(parts) > 1 and (name[0] == "[" or any(part_counts[key] > 1 for key in keys)):
            existing_names = [names_by_key[key] for key in keys if key in names_by_key]
            yield Advice(
                "list-as-name",
                (name,),
                f"“{name}” looks like a list, but {generator_name or 'the site'} reads it as one "
                f"category. Keep one name and make the others tags, or {remedy}.",
                merge=(name, (existing_names or parts)[0]),
            )


def get_duplicate_advice(finder: MergeFinder, sizes: Mapping[str, int]) -> Iterator[Advice]:
    """Advise merges among the categories in `sizes`, which has the largest first.

    Certain duplicates come before guesses.
    """
    keys, merged_keys = set(map(get_term_key, sizes)), set()
    for group in finder.find_duplicates():
        variants = [v for v in group.variants if get_term_key(v.name) in keys]
        variant_keys = {get_term_key(variant.name) for variant in variants}
        is_one_term = variant_keys <= {get_term_key(group.canonical.name)}
        is_split = finder.site.splits_letter_case and bool(variants)
        if get_term_key(group.canonical.name) in keys and (is_split or not is_one_term):
            merged_keys |= variant_keys - {get_term_key(group.canonical.name)}
            reason = "are nearly the same name"
            if group.kind is DuplicateKind.CASE:
                reason = f"are separate categories in {finder.site.generator_name}"
            yield _advise_merge(
                finder, group.canonical, variants, reason, not group.kind.is_certain
            )
    remaining = {
        name: size for name, size in sizes.items() if get_term_key(name) not in merged_keys
    }
    for larger, smaller in finder.find_synonyms(remaining):
        target, source = NameUsage(larger, sizes[larger]), NameUsage(smaller, sizes[smaller])
        reason = "have related names, and their posts read alike"
        yield _advise_merge(finder, target, [source], reason, is_guess=True)


def _advise_merge(
    finder: MergeFinder,
    target: NameUsage,
    sources: Sequence[NameUsage],
    reason: str,
    is_guess: bool,
) -> Advice:
    source_names = [source.name for source in sources]
    usages = format_list([f"{name} ({post_count})" for name, post_count in (target, *sources)])
    merge = f"{format_list(source_names)} into {target.name}"
    action = f"If they mean the same, merge {merge}" if is_guess else f"Merge {merge}"
    if is_guess and finder.site.generator_name:  # A plain directory has no settings.
        action += "; if not, list them in NBCATEGORY_DISTINCT"
    return Advice(
        "similar-names",
        (target.name, *source_names),
        f"{usages} {reason}. {action}.",
        merge=(*source_names, target.name),
        is_guess=is_guess,
        posts=finder.get_posts(*source_names) if is_guess else (),
    )


def _can_share_page(finder: MergeFinder, names: Sequence[str]) -> bool:
    """Hugo builds separate term pages for each language."""
    if finder.site.generator_name != "Hugo":
        return True
    languages = [{post.lang for post in finder.get_posts(name)} for name in names]
    return any(first & second for first, second in combinations(languages, 2))


def _get_slug_setting(generator_name: str, taxonomy: Taxonomy, names: Sequence[str]) -> str:
    """Return the change of settings that gives `names` separate slugs, or "" if there is none."""
    letter_sequences = {"".join(filter(str.isalnum, get_term_key(name))) for name in names}
    differs_in_letters = len(letter_sequences) > 1
    if generator_name == "Pelican":
        # Pelican transliterates a name to ASCII before it applies the substitutions.
        if differs_in_letters:
            return "set SLUGIFY_USE_UNICODE = True, which also affects the slugs of posts"
        return f"spell out their punctuation in {taxonomy.upper()}_REGEX_SUBSTITUTIONS"
    if generator_name == "Hugo":
        return (
            "turn off removePathAccents" if differs_in_letters else "set `url` in their _index.md"
        )
    return "change slug_mode under jekyll-archives" if generator_name == "Jekyll" else ""
