import random
import string

import pytest

from pelican_nbcategory.content.duplicates import DuplicateIndex, find_certain_duplicates

CERTAIN_PAIRS = [
    ("Python", "python", "case"),
    ("clean code", "cleancode", "spacing"),
    ("command line", "Command-Line", "spacing"),
    ("gnome 3", "gnome3", "spacing"),
    ("node.js", "nodejs", "spacing"),
    ("機械学習", "機械 学習", "spacing"),
    ("book", "Books", "plural"),
    ("libraries", "library", "plural"),
    ("patch", "patches", "plural"),
]
GUESSED_PAIRS = [
    ("segurança", "seguranca", "accents"),
    ("vídeo", "videos", "accents"),
    ("bàn", "ban", "accents"),
    ("vue", "vue.js", "suffix"),
    ("python", "pyhton", "slip"),
    ("software", "sofware", "slip"),
    ("postgresql", "postpresql", "slip"),
    ("free software", "free sofware", "slip"),
]


def find_groups(post_counts, distinct=()):
    return DuplicateIndex(post_counts, distinct).get_groups()


@pytest.mark.parametrize(("canonical", "variant", "kind"), CERTAIN_PAIRS + GUESSED_PAIRS)
def test_get_groups_classifies_difference(canonical, variant, kind):
    (group,) = find_groups({variant: 1, canonical: 5})
    assert (group.canonical, group.variants, group.kind) == ((canonical, 5), ((variant, 1),), kind)


@pytest.mark.parametrize(("canonical", "variant", "kind"), CERTAIN_PAIRS + GUESSED_PAIRS)
def test_find_certain_duplicates_omits_guesses(canonical, variant, kind):
    groups = find_certain_duplicates({variant: 1, canonical: 5})
    assert len(groups) == ((canonical, variant, kind) in CERTAIN_PAIRS)


@pytest.mark.parametrize(
    "pair",
    [
        *("c|c++", "c|c#", "python2|python3", "python|python3", "python 3.1|python 31"),
        *("net|.net", "1-2|12", "http|https", "new|news", "window|windows", "not|notes"),
        *("cs|css", "io|ios", "rust|rest", "iceland|ireland", "system|systemd", "react|preact"),
        *("tar command|tr command", "英語學習|泰語學習", "bàn|bán", "🙂|🙃", "-|_"),
        *("form|from", "trail|trial"),
    ],
)
def test_get_groups_keeps_different_names_apart(pair):
    first, second = pair.split("|")
    assert find_groups({first: 9, second: 1}) == find_groups({first: 1, second: 9}) == []


@pytest.mark.parametrize(("intended_count", "typo_count"), [(1, 1), (3, 2), (50, 5)])
def test_get_groups_requires_typo_to_be_rare(intended_count, typo_count):
    assert find_groups({"software": intended_count, "sofware": typo_count}) == []


@pytest.mark.parametrize(("canonical", "variant", "_kind"), CERTAIN_PAIRS + GUESSED_PAIRS)
def test_get_groups_respects_distinct_names(canonical, variant, _kind):
    assert find_groups({variant: 1, canonical: 5}, [["other", variant, canonical]]) == []
    assert find_groups({variant: 1, canonical: 5}, [["other", variant], ["another", canonical]])


def test_get_groups_ignores_case_of_distinct_names():
    (group,) = find_groups({"Art": 5, "art": 2, "ARTS": 1}, [["art", "arts"]])
    assert group.variants == (("art", 2),)


def test_get_groups_ranks_by_reunited_posts():
    post_counts = {"Go": 9, "go": 8, "cat": 4, "cats": 1, "dog": 3, "dogs": 2, "Dogs": 1, "owl": 1}
    groups = find_groups(post_counts)
    assert [group.canonical.name for group in groups] == ["dog", "cat", "Go"]
    assert find_groups(dict(reversed(post_counts.items()))) == groups


def test_duplicate_index_does_not_compare_all_pairs(monkeypatch):
    rng, compared_pairs = random.Random(0), []
    names = ["".join(rng.choices(string.ascii_lowercase, k=8)) for _ in range(1000)]
    names += [f"part {number}" for number in range(1000)]
    monkeypatch.setattr(DuplicateIndex, "classify", lambda *pair: compared_pairs.append(pair))
    assert len(DuplicateIndex(dict.fromkeys(names, 2)).canonical_names) == 2000
    assert len(compared_pairs) < 2000
