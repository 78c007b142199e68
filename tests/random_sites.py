"""Random Pelican, Hugo and Jekyll sites, and what their real production builds publish."""

import re
import shutil
from typing import NamedTuple
from urllib.parse import unquote, urlsplit

from blog import Blog, generate_text, snapshot_directory
from generator_sites import GeneratorSite
from in_process import run_command

CATEGORY_NAMES = ["Baking", "Birds", "Wild Life", "Café", "Python"]
NESTED_NAMES = ["Baking/Rye", "Travel/Asia"]
TAG_NAMES = ["C", "C++", "bàn", "bán", "clean code", "cake", "cakes", "ai"]
POST_COUNT = 12
_RECORD = re.compile(r"^POST\|(\w+)\|(.*?)\|(.*?)\|(.*)", re.M | re.S)
_CANONICAL_LINK = re.compile(r"""rel=["']canonical["'] href=["'](.*?)["']""")


class BuiltPost(NamedTuple):
    file: str
    terms: dict[str, set[str]]  # lower-case names, by "category" or "tag"
    other_content: str


class Build(NamedTuple):
    """Files are relative to the output directory."""

    files: set[str]
    posts: dict[str, BuiltPost]  # by title
    listings: dict[str, set[str]]  # titles by file
    redirects: dict[str, str]  # target file by file


def get_output_file(url):
    path = unquote(urlsplit(url).path).lstrip("/")
    return f"{path}index.html" if not path or path.endswith("/") else path


class RandomSite:
    """`files` maps each post's title to its source file."""

    nests_categories = False
    max_category_count = 3

    def __init__(self, directory, rng):
        self.rng, self.files = rng, {}
        self.output_directory = directory / "output"
        self.site = self.create_site(directory / "site")
        names = CATEGORY_NAMES + (NESTED_NAMES if self.nests_categories else [])
        for number in range(POST_COUNT):
            title = f"p{number}"
            categories = rng.sample(names, min(rng.choice([0, 1, 1, 2]), self.max_category_count))
            categories = [rng.choice([name, name, name.lower()]) for name in categories]
            tags = rng.sample(TAG_NAMES, rng.randint(0, 3))
            path, text = self.format_post(title, categories, tags, is_draft=number % 6 == 5)
            text += "\n\n".join(generate_text("Birds", seed) for seed in range(rng.randint(1, 3)))
            text = f"{text}\n".replace("\n", rng.choice(["\n", "\r\n"]))
            self.files[title] = self.site.write_file(path, text)

    def run_command(self, *arguments, **options):
        return run_command(self.site, *arguments, **options)

    def snapshot_sources(self):
        """Return the bytes of each source file, and None for each directory."""
        root = self.site.root
        directories = (path.relative_to(root) for path in root.rglob("*") if path.is_dir())
        entries = snapshot_directory(root) | {path.as_posix(): None for path in directories}
        return {
            path: source
            for path, source in entries.items()
            if not path.startswith((".nbcategory", "__pycache__"))
        }

    def build(self):
        shutil.rmtree(self.output_directory, ignore_errors=True)
        self.run_generator()
        build = Build(set(), {}, {}, {})
        for file, source in snapshot_directory(self.output_directory).items():
            text = source.decode(errors="replace")
            if file.startswith(("drafts/", "theme/")):
                continue
            build.files.add(file)
            if link := _CANONICAL_LINK.search(text):
                build.redirects[file] = get_output_file(link[1])
            elif record := _RECORD.search(text):
                terms = [set(names.lower().split(";")) - {""} for names in record.group(2, 3)]
                terms = dict(zip(("category", "tag"), terms, strict=True))
                build.posts[record[1]] = BuiltPost(file, terms, record[4])
            elif text.startswith("LIST"):
                build.listings[file] = set(text.split()[1:])
        return build

    def format_front_matter(self, fields):
        """Return YAML front matter, with each list in flow or block style."""
        lines = []
        for key, value in fields.items():
            if not isinstance(value, list):
                lines.append(f"{key}: {value}")
            elif value and self.rng.random() < 0.5:
                lines += [f"{key}:", *(f"  - {name}" for name in value)]
            elif value or self.rng.random() < 0.5:
                quote = self.rng.choice(["", '"'])
                lines.append(f"{key}: [{', '.join(quote + name + quote for name in value)}]")
        return "\n".join(["---", *lines, "---", ""])


class PelicanSite(RandomSite):
    def create_site(self, root):
        rng, site = self.rng, Blog(root)
        self.nests_categories = rng.random() < 0.3
        self.max_category_count = 3 if self.nests_categories else 1
        site.configure(
            PLUGINS=["nbcategory", *(["more_categories"] if self.nests_categories else [])],
            THEME_TEMPLATES_OVERRIDES=["templates"],
            DIRECT_TEMPLATES=[],
            DEFAULT_CATEGORY="misc",
            DEFAULT_PAGINATION=rng.choice([False, 2]),
        )
        url = rng.choice(["{slug}/", "{category}/{slug}/", "{date:%Y}/{category}/{slug}.html"])
        category_url = rng.choice(["category/{slug}.html", "topics/{slug}/"])
        settings = {"SITEURL": "https://example.org", "CATEGORY_FEED_ATOM": "feeds/{slug}.xml"}
        for prefix, pattern in (("ARTICLE", url), ("CATEGORY", category_url)):
            settings |= {f"{prefix}_URL": pattern, f"{prefix}_SAVE_AS": get_output_file(pattern)}
        lines = ["import sys", "sys.path.append('.')", "from pelicanconf import *"]
        lines += [f"{key} = {value!r}" for key, value in settings.items()]
        (root / "publishconf.py").write_text("\n".join(lines))
        categories = "article.categories|join(';')" if self.nests_categories else "article.category"
        listing = "LIST {% for a in articles_page.object_list %}{{ a.title }} {% endfor %}"
        templates = {
            "article": f"POST|{{{{ article.title }}}}|{{{{ {categories} }}}}|"
            "{{ article.tags|join(';') }}|{{ article.date }}{{ article.content }}",
            "category": listing,
            "tag": listing,
        }
        (root / "templates").mkdir()
        for name, template in templates.items():
            (root / f"templates/{name}.html").write_text(template)
        return site

    def format_post(self, title, categories, tags, *, is_draft):
        fields = {"date": "2020-02-02", "category": ", ".join(categories), "tags": ", ".join(tags)}
        fields = {key: value for key, value in fields.items() if value}
        fields |= {"status": "draft"} if is_draft else {}
        if self.rng.random() < 0.3:
            header = "".join(f":{key}: {value}\n" for key, value in fields.items())
            return f"{title}.rst", f"{title}\n====\n\n{header}\n"
        header = "".join(f"{key.title()}: {value}\n" for key, value in fields.items())
        byte_order_mark = self.rng.choice(["", "\ufeff"])
        return f"{title}.md", f"{byte_order_mark}Title: {title}\n{header}\n"

    def run_generator(self):
        self.site.build("-s", "publishconf.py", "-o", self.output_directory, "--fatal", "errors")


class HugoSite(RandomSite):
    nests_categories = True

    def create_site(self, root):
        site, lines = GeneratorSite(root), ['baseURL = "https://example.org/"']
        lines += self.rng.choice([[], ["[permalinks.term]", 'categories = "/topics/:slug/"']])
        site.write_file("hugo.toml", "\n".join(lines))
        site.write_file(
            "layouts/_default/single.html",
            'POST|{{ .Title }}|{{ delimit (.Params.categories | default slice) ";" | safeHTML }}|'
            '{{ delimit (.Params.tags | default slice) ";" | safeHTML }}|{{ .Date }}{{ .Content }}',
        )
        site.write_file(
            "layouts/_default/list.html",
            '{{ if eq .Kind "term" }}LIST {{ range .Pages }}{{ .Title }} {{ end }}{{ end }}',
        )
        return site

    def format_post(self, title, categories, tags, *, is_draft):
        fields = {"title": title, "date": "2020-02-02", "categories": categories, "tags": tags}
        path = self.rng.choice([f"{title}.md", f"{title}/index.md"])
        fields |= {"draft": "true"} if is_draft else {}
        return f"content/posts/{path}", self.format_front_matter(fields)

    def run_generator(self):
        self.site.run_generator("hugo", "--noBuildLock", "-d", self.output_directory)


class JekyllSite(RandomSite):
    def create_site(self, root):
        site = GeneratorSite(root)
        permalink = self.rng.choice(["date", "pretty", "/:categories/:title/", "/:year/:title/"])
        plugins = self.rng.choice(["", "jekyll-redirect-from", "jekyll-redirect-from"])
        site.write_file(
            "_config.yml",
            f"url: https://example.org\ntimezone: UTC\npermalink: {permalink}\n"
            f"plugins: [{plugins}]\n",
        )
        site.write_file(
            "_layouts/post.html",
            "POST|{{ page.title }}|{{ page.categories | join: ';' }}|{{ page.tags | join: ';' }}|"
            "{{ page.date }}{{ content }}",
        )
        return site

    def format_post(self, title, categories, tags, *, is_draft):
        fields = {"layout": "post", "title": title, "categories": categories, "tags": tags}
        fields |= {"published": "false"} if is_draft else {}
        return f"_posts/2020-02-02-{title}.md", self.format_front_matter(fields)

    def run_generator(self):
        arguments = ("build", "--disable-disk-cache", "-d", self.output_directory)
        self.site.run_generator("jekyll", *arguments, env={"LC_ALL": "C.UTF-8"})
