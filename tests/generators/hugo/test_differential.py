"""Compare the adapter with `hugo`, `hugo list` and `hugo config` on seeded random sites."""

import csv
import json
import random
from urllib.parse import unquote

import pytest
from generator_sites import GeneratorSite, get_seeds

from pelican_nbcategory.content.taxonomy import Taxonomy
from pelican_nbcategory.generators.detection import locate_site, open_generator
from pelican_nbcategory.generators.hugo.config import HugoConfig

pytestmark = pytest.mark.generator

# The home page of each language lists every page, so that two pages may share a URL.
HOME_TEMPLATE = """{{ $pages := slice }}{{ range $page := site.Pages }}
{{ $terms := dict }}{{ range $key, $_ := site.Taxonomies }}{{ $paths := slice }}
{{ range $page.GetTerms $key }}{{ $paths = $paths | append .Path }}{{ end }}
{{ $terms = merge $terms (dict $key $paths) }}{{ end }}
{{ $file := "" }}{{ with .File }}{{ $file = .Filename }}{{ end }}
{{ $urls := slice }}{{ range .OutputFormats }}{{ $urls = $urls | append .RelPermalink }}{{ end }}
{{ $pages = $pages | append (dict "file" $file "kind" .Kind "path" .Path "urls" $urls
  "lang" site.Language.Name "terms" $terms) }}{{ end }}
{{ (resources.FromString (print site.Language.Name ".pages") (jsonify $pages)).Publish }}"""
TERMS = [
    *("Baking", "Home Lab", "C++", "C#", "Café", "語", "Food/Bread", "Food", "a & b", "v1.2"),
    *("1.10", "010", "yes", "True", "2020", "'1.10'", "' padded '", "ΟΔΟΣ", "x - y", "1e3"),
]
FIELDS = [
    *("draft: true", "draft: yes", "draft: 'true'", "draft: 1", "draft: no", "Draft: TRUE"),
    *("publishDate: 2999-01-01", "expiryDate: 2001-01-01", "expiryDate: 2999-01-01"),
    *("slug: My Slug!", "slug: -a - b-", "slug: 1.10", "url: /own/N/", "url: rel-N"),
    *("url: /N.html", "url: /:year/N/:slug/", "headless: true", "headless: yes"),
    *("build: {render: never}", "build: {render: no}", "build: {render: false}", "type: note"),
]
DATES = ["2020-03-04", "2020-12-31T23:30:00-05:00", "2021-01-02 03:04:05", "02 Jan 2020"]
DIRECTORIES = ["posts", "posts", "posts/deep", "My Notes", "posts/deep/er", "", "posts/old"]
FILE_NAMES = [
    *("pN.md", "pN.md", "P N.markdown", "bN/index.md", "pN.fr.md", "bN/index.fr.md", "pN.mdx"),
    *("2019-05-06-pN.md", "scratchN.md", "pN.de.md", "vN.2.md"),
    *("bundle/index.md", "bundle/pN.md", ".pN.md", "pN.mkd"),
    *("same.md", "same.md", "same.mdown"),
]
CASCADES = [
    {"categories": ["Cascaded"]},
    {"params": {"tags": ["t"]}, "target": {"kind": "page"}},
    {"categories": ["Deep"], "target": {"path": "/posts/{deep,old}/**"}},
    {"draft": True, "target": {"path": "/*/p?", "environment": "production"}},
    {"tags": ["dev"], "target": {"environment": "development"}},
    {"tags": ["french"], "target": {"kind": "page", "sites": {"matrix": {"languages": ["fr"]}}}},
    {"build": {"render": "never"}, "target": {"kind": "term", "path": "/tags/c*"}},
]
SETTINGS = {
    "uglyURLs": [True, {"posts": True}, {"categories": True}],
    "removePathAccents": [True],
    "buildDrafts": [True],
    "buildFuture": [True],
    "timeZone": ["Asia/Tokyo"],
    "defaultContentLanguageInSubdir": [True],
    "disableKinds": [["rss"], ["taxonomy"]],
    "ignoreFiles": [[r"scratch[[:digit:]]+\.md$"], [r"(?i)/OLD$", r"\pL \d+\.markdown\z"]],
    "taxonomies": [{"category": "topics", "tag": "tags"}, {"tag": "tags"}],
    "mediaTypes": [{"text/markdown": {"suffixes": ["md", "mdx"]}}],
    "contentTypes": [{"text/markdown": {}}],
    "frontmatter": [{"date": [":filename", ":default"]}, {"publishDate": ["date"]}],
    "outputs": [{"term": ["html"]}, {"term": ["html", "rss", "json"]}],
    "outputFormats": [{"rss": {"baseName": "feed"}}],
    "permalinks": [
        {"posts": "/:year/:month/:title/", "categories": "/c/:slug/"},
        {"page": {"posts": "/:sections/:slugorcontentbasename"}, "term": {"tags": "/t/:title"}},
        {"/": "/top/:contentbasename/", "my-notes": "/:section/:2006/:yearday-:slug/"},
        {"term": {"categories": "/:section/x/:contentbasename/"}, "posts": "/:sections[1:]/:slug"},
        [{"target": {"kind": "term", "path": "/tags/**"}, "pattern": "/label/:slug/"}],
    ],
    "cascade": [[rule] for rule in CASCADES],
    "languages": [
        {"en": {"weight": 1}, "fr": {"weight": 2}},
        {"en": {"weight": 1}, "fr": {"weight": 2, "contentDir": "extra"}},
        {"en": {"weight": 1}, "fr": {"weight": 2}, "de": {"weight": 3, "disabled": True}},
        {"de": {"weight": 1}, "fr": {"weight": 2, "permalinks": {"posts": "/f/:title/"}}},
    ],
    "module": [
        {"mounts": [{"source": "content", "target": "content", "files": files}, *others]}
        for files in (["**/*"], ["! posts/old", "! **/p1*.md"], ["! **/deep/**", "posts/**"])
        for others in ([], [{"source": "extra", "target": "content/posts"}])
    ],
}


def write_config(site, rng):
    settings = {key: rng.choice(values) for key, values in SETTINGS.items() if rng.random() < 0.3}
    if "languages" not in settings and rng.random() < 0.5:
        settings["languages"] = rng.choice(SETTINGS["languages"])
    if isinstance(settings.get("permalinks"), list) and "languages" in settings:
        settings["languages"] = SETTINGS["languages"][0]  # Hugo panics on a list under a table.
    root = {"baseURL": "https://example.org/"}
    for key, value in settings.items():
        directory = f"config/{rng.choice(['_default', 'production'])}"
        if not isinstance(value, dict) or rng.random() < 0.5:
            root[key] = value
        elif key == "languages":
            for lang, table in value.items():
                site.write_file(f"{directory}/languages.{lang}.json", json.dumps(table))
        else:
            site.write_file(f"{directory}/{key.lower()}.yaml", json.dumps(value))
    site.write_file("config/development/hugo.toml", "buildExpired = true")
    site.write_file(rng.choice(["hugo.json", "hugo.yaml"]), json.dumps(root))


def write_content(site, rng):
    def format_terms():
        names = rng.sample(TERMS, rng.randint(0, 3))
        items = "".join(f"\n  - {name}" for name in names)
        return rng.choice([items, items, f"[{', '.join(names)}]", "".join(names[:1]), "[a, [b]]"])

    for number in range(30):
        lines = [f"title: {rng.choice(['A title', 'C# & C++', 'É/a - b'])} N"]
        lines += [f"date: {rng.choice(DATES)}", rng.choice([*FIELDS, *[""] * len(FIELDS)])]
        lines += [f"{key}: {format_terms()}" for key in ("categories", "Tags", "topics")]
        text = "---\n" + "\n".join(lines) + f"\n{rng.choice(['---', '---', '----'])}\nText\n"
        directory = rng.choice(["content"] * 4 + ["extra"]) + "/" + rng.choice(DIRECTORIES)
        path = f"{directory}/{rng.choice(FILE_NAMES)}"
        path = path.replace("N", str(number)).replace(f"My {number}otes", "My Notes")
        site.write_file(path, text.replace("N", str(number)))
    for directory in rng.sample(["", "posts", "posts/deep", "My Notes"], 2):
        cascade = json.dumps(rng.sample(CASCADES, 2))
        site.write_post(f"content/{directory}/_index.md", f"tags: [list]\ncascade: {cascade}")
    for name in rng.sample(["categories/baking", "tags/home-lab", "tags/unused"], 2):
        field = rng.choice(["", "draft: true", "url: /elsewhere/", "slug: other"])
        site.write_post(f"content/{name}/_index.md", f"title: The {name[-3:]}\n{field}")
    target = site.write_post("outside/linked.md", "categories: [Linked]")
    (site.root / "content/posts").mkdir(exist_ok=True)
    (site.root / "content/posts/link").symlink_to(target.parent)
    (site.root / "content/posts/link.md").symlink_to(target)


def build_pages(site):
    site.write_file("layouts/home.html", HOME_TEMPLATE)
    site.write_file("layouts/all.html", "")
    result = site.run_generator("hugo", "--noBuildLock", status=None)
    if "panic: getResourcesForPage" in result.stderr:
        pytest.skip("Hugo 0.162 crashes on some section resources of a multilingual site")
    assert result.returncode == 0, result.stderr
    files = (site.root / "public").rglob("*.pages")
    return [page for file in files for page in json.loads(file.read_bytes())]


@pytest.mark.parametrize("seed", get_seeds(12))
def test_adapter_matches_hugo(tmp_path, seed):
    site, rng = GeneratorSite(tmp_path / "site"), random.Random(seed)
    write_config(site, rng)
    write_content(site, rng)
    pages = [page for page in build_pages(site) if any(page["urls"] or ())]
    location = locate_site(site.root)
    generator, config = open_generator(location), HugoConfig(location.settings_file)
    files = {path: generator.content_directory / path for path in generator.list_paths()}
    posts = {str(f): generator.read_post(p, f.read_bytes()).post for p, f in files.items()}
    assert [post.read_error for post in posts.values() if post.read_error] == []

    expected_config = json.loads(site.run_generator("hugo", "config", "--format", "json").stdout)
    assert config.default_lang == expected_config["defaultcontentlanguage"]
    assert config.get_taxonomies(config.default_lang) == expected_config["taxonomies"]

    listing = csv.DictReader(site.run_generator("hugo", "list", "all").stdout.splitlines())
    listed_files = {str(site.root / row["path"]) for row in listing}
    assert {file for file, post in posts.items() if post.status != "skip"} <= listed_files
    assert listed_files <= posts.keys()

    def get_term_paths(post, taxonomy):
        key = config.taxonomy_keys[post.lang, taxonomy]
        names = ("".join(map(str.lower, term.name)) for term in post.get_terms(taxonomy))
        return {f"/{key}/{name}".replace(" ", "-") for name in names}

    term_paths = {(page["path"], page["lang"]) for page in pages if page["kind"] == "term"}
    expected_posts = {
        (page["file"], page["lang"]): page for page in pages if page["kind"] == "page"
    }
    published = {
        (file, post.lang): post
        for file, post in posts.items()
        if post.url and post.status != "draft" and "_index" not in file
    }
    assert published.keys() == expected_posts.keys()
    for key, post in published.items():
        page = expected_posts[key]
        assert unquote(post.url) == unquote(page["urls"][0]), post.path
        for taxonomy in Taxonomy:
            actual = {
                path for path in get_term_paths(post, taxonomy) if (path, post.lang) in term_paths
            }
            expected = page["terms"].get(config.taxonomy_keys[post.lang, taxonomy], [])
            assert actual == {path for path in expected if (path, post.lang) in term_paths}

    term_pages = generator.get_term_pages(list(posts.values()))
    assert {unquote(page.location.url) for page in term_pages} == {
        unquote(url) for page in pages if page["kind"] == "term" for url in page["urls"]
    }
