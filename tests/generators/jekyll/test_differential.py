"""Compare the adapter with a real Jekyll build on seeded random sites."""

import json
import random
import time
from pathlib import Path

import pytest
from generator_sites import GeneratorSite, filter_by_status, get_seeds

pytestmark = pytest.mark.generator

TERMS = [
    *("Baking", "baking", "Home Lab", "C++", "C#", "Café", "ΟΔΟΣ", "a/b", "a\u3000b", "v1.2"),
    *("1.10", "010", "yes", "2020", "'no'", "50%", "a?b", "' padded '", "a\u00a0b", "it's"),
]
FIELDS = [
    *("published: false", "published: no", "published: 'false'", "published:", "draft: true"),
    *("slug: My Slug!", "slug: é_x.y", "permalink: /own/:categories/:title", "Category: Unread"),
    *("permalink: /x/:slugified_categories/:name/", "permalink: /:path:output_ext", "tag: a b"),
    *("date: 2019-12-31 23:30:00", "date: 2019-12-31 23:30", "date: '2019-12-31 23:30:00'"),
    *("date: 2020-01-01 00:30:00 +0100", "date: March 3, 2020", "date: 2020-3-4", "tag: []"),
    *("date: 2999-01-01", "date: 2020-01-01T20:00:00-08:00", "date: 2020/05/06 07:08"),
    *("category: no", "category: []", "category:", "category: [A, [B]]", "category: Home Lab"),
    *("category: News", "category: 1.10", "category: Baking"),
]
DIRECTORIES = [
    *["_posts"] * 4,
    *("_posts/rides", "_posts/rides/long", "_posts/_hidden", "_posts/a/_inner", "_posts/old"),
    *("blog/_posts", "A b/c/_posts/rides", "_other/_posts", "_posts/.dot", "vendor/ruby/_posts"),
]
FILE_NAMES = [
    *["2020-01-02-post-{}.md"] * 4,
    *("2020-1-2-Two Words{}.markdown", "20-01-02-short{}.md", "2020-01-02-é{}...html"),
    *("undated{}.md", "_2020-01-02-p{}.md", "2020-01-02-p{}.md~", "2020-01-02-a,b+{}.MD"),
]
SCOPE_PATHS = [
    *("", "_posts", "_posts/ri", "_posts/rides/long", "/_posts", "_posts/**/*.md", "**/rides"),
    *("_posts/*/long", "_posts/**", "{blog,x}/*", "*/_posts/", "_posts/20[12]*.m?", "blog"),
]
DEFAULT_VALUES = [
    *({"category": "Default"}, {"category": "Other One"}, {"categories": "x y"}, {"tags": "d e"}),
    *({"categories": ["Listed"]}, {"tag": "single"}, {"published": False}, {"category": None}),
    *({"permalink": "/d/:categories/:slug/"}, {"permalink": "/e/:year/:title"}, {"slug": "same"}),
]
SETTINGS = {
    "permalink": ["pretty", "none", "ordinal", "weekdate", "/:i_month/:hour/:short_day/:title"],
    "collections": [{"posts": {"permalink": "/:collection/:categories/:y_day/:name/"}}],
    "timezone": ["Asia/Tokyo", "America/Lima"],
    "future": [True],
    "unpublished": [True],
    "exclude": [["_posts/old"], ["*/rides/*.md"], ["blo"], ["_posts/2020-[^1]*", "/A b/"]],
    "include": [["_other"], ["_hidden", "_2020*"], [".dot"], ["*.md~"]],
}


def write_site(site, rng):
    settings = {key: rng.choice(values) for key, values in SETTINGS.items() if rng.random() < 0.4}
    settings["defaults"] = []
    for _ in range(rng.randint(0, 6)):
        scope = {"path": rng.choice(SCOPE_PATHS)}
        if scope_type := rng.choice(["", "", "posts", "posts", "pages"]):
            scope["type"] = scope_type
        settings["defaults"].append({"scope": scope, "values": rng.choice(DEFAULT_VALUES)})
    site.write_file("_config.yml", json.dumps(settings))

    def format_terms():
        names = rng.sample(TERMS, rng.randint(0, 3))
        items = "".join(f"\n  - {name}" for name in names)
        words = " ".join(["word", *(name for name in names if name[0] != "'")])
        return rng.choice([items, items, items, words, words, "[a, [b, c]]", "[a, null]"])

    for number in range(40):
        fields = {line.partition(":")[0]: line for line in rng.sample(FIELDS, rng.randint(0, 2))}
        keys = [key for key in ("categories", "tags") if rng.random() < 0.7]
        lines = [*fields.values(), *(f"{key}: {format_terms()}" for key in keys)]
        text = "\n".join(["---", *lines, rng.choice(["---", "--- ", "..."]), "Text", ""])
        path = f"{rng.choice(DIRECTORIES)}/{rng.choice(FILE_NAMES).format(number)}"
        if path.endswith(".md"):
            text = rng.choice([text] * 5 + ["\ufeff" + text.replace("\n", "\r\n"), "No header"])
        site.write_file(path, text)
    site.write_post("_posts/2020-01-01-first.md", "title: First")
    target = site.write_post("_outside/2020-01-01-linked.md", "category: Linked")
    (site.root / "_posts/link").symlink_to(target.parent)
    (site.root / "_posts/2020-01-01-link.md").symlink_to(target)


def to_strings(values):
    """Jekyll keeps numbers, booleans and nested lists, and converts them to strings in URLs."""
    names = (v if isinstance(v, str) else json.dumps(v) for v in values if v not in (None, ""))
    return list(dict.fromkeys(names))


@pytest.mark.parametrize("seed", get_seeds(5))
def test_adapter_matches_jekyll(tmp_path, seed):
    site = GeneratorSite(tmp_path / "site")
    write_site(site, random.Random(seed))
    expected = site.build_jekyll(zone=time.tzname[0] + str(time.timezone // 3600))
    posts = site.read_posts()
    assert [post.read_error for post in posts.values() if post.read_error] == []
    actual = filter_by_status("published", posts)
    assert actual.keys() == expected.keys()
    categories = {path: to_strings(post["categories"]) for path, post in expected.items()}
    # A directory or default that every post has is in the URLs, but is not reported.
    shared = set.intersection(*map(set, categories.values() or [()]))
    for path, post in actual.items():
        actual_names = [term.name for term in post.categories if term.name not in shared]
        assert actual_names == [name for name in categories[path] if name not in shared], path
        assert [term.name for term in post.tags] == to_strings(expected[path]["tags"]), path
        url = post.url.replace(":output_ext", Path(path).suffix)  # unless a plugin converts it
        assert url == expected[path]["url"], path
