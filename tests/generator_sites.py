"""Temporary Hugo and Jekyll sites, built with the real generators."""

import json
import os
import re
import shutil
from urllib.parse import unquote, urlsplit

import pytest
from blog import CATEGORY_SIZES, Blog, generate_text, run_process

from pelican_nbcategory.generators.detection import locate_site, open_generator

HUGO_LIST = """{{ $pages := slice }}{{ range .Site.RegularPages }}
{{ $categories := slice }}{{ $tags := slice }}
{{ range .GetTerms "KEY" }}{{ $categories = $categories | append .RelPermalink }}{{ end }}
{{ range .GetTerms "tags" }}{{ $tags = $tags | append .RelPermalink }}{{ end }}
{{ $pages = $pages | append (dict "path" .File.Filename "url" .RelPermalink "date" .Date.Unix
  "lang" .Lang "categories" $categories "tags" $tags "body" .Content "params" .Params) }}
{{ end }}{{ $pages | jsonify | safeHTML }}"""
JEKYLL_LIST = """---
permalink: /listed.json
---
[{% for post in site.posts %}{"path": {{ post.path | jsonify }}, "url": {{ post.url | jsonify }},
"date": {{ post.date | date: "%s" }}, "categories": {{ post.categories | jsonify }},
"tags": {{ post.tags | jsonify }}, "body": {{ post.content | jsonify }},
"title": {{ post.title | jsonify }}, "extra": {{ post.extra | jsonify }}
}{% unless forloop.last %},{% endunless %}{% endfor %}]"""


def get_seeds(default_count):
    """NBCATEGORY_TEST_SEEDS=500 lengthens a differential test."""
    return range(int(os.environ.get("NBCATEGORY_TEST_SEEDS", default_count)))


def skip_unless_ci(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


class GeneratorSite(Blog):
    """Paths are relative to the site root."""

    def __init__(self, root):
        self.root = self.content = root
        root.mkdir()

    def write_post(self, path, header="", topic="Baking"):
        fence = "" if header.startswith(("{", "+++")) else "---\n"
        return self.write_file(path, f"{fence}{header}\n{fence}{generate_text(topic, path)}\n")

    def write_posts(self, pattern):
        for topic, size in CATEGORY_SIZES.items():
            for number in range(size):
                header = f"title: Post {number}\ncategories: [{topic}]"
                self.write_post(pattern.format(f"{topic.lower()}{number}"), header, topic)
        return self

    def read_posts(self, **arguments):
        """Return the posts by path, read in process by the adapter."""
        site = open_generator(locate_site(self.root, **arguments))
        files = {path: site.content_directory / path for path in site.list_paths()}
        posts = {file: site.read_post(path, file.read_bytes()).post for path, file in files.items()}
        return {
            self._get_relative_path(file): post
            for file, post in posts.items()
            if post.status != "skip"
        }

    def build_hugo(self, *arguments, key="categories", min_version=0):
        version = re.search(r"v0\.(\d+)", self.run_generator("hugo", "version").stdout)
        if version and int(version[1]) < min_version:
            skip_unless_ci(f"this needs Hugo 0.{min_version} or later")
        self.write_file("layouts/index.html", "PAGES" + HUGO_LIST.replace("KEY", key))
        self.write_file("layouts/_default/single.html", "{{ .Content }}")
        self.write_file("layouts/_default/list.html", "a list")
        shutil.rmtree(self.root / "public", ignore_errors=True)
        self.run_generator("hugo", *arguments)
        texts = (file.read_text("utf-8") for file in (self.root / "public").rglob("index.html"))
        pages = [page for text in texts if text[:5] == "PAGES" for page in json.loads(text[5:])]
        return {self._get_relative_path(page.pop("path")): page for page in pages}

    def build_jekyll(self, *arguments, source="", zone="UTC"):
        self.write_file(f"{source}listed.json", JEKYLL_LIST)
        self.run_generator("jekyll", "build", *arguments, env={"TZ": zone, "LC_ALL": "C.UTF-8"})
        posts = json.loads((self.root / "_site/listed.json").read_bytes())
        return {source + post.pop("path"): post for post in posts}

    def read_redirects(self, output_directory):
        """Return the canonical path of each redirect page of the last build, by output file."""
        directory, redirects = self.root / output_directory, {}
        for file in directory.rglob("*.html"):
            text = file.read_text("utf-8")
            if 'http-equiv="refresh"' in text:
                url = re.search(r'rel="canonical" href="([^"]+)"', text)[1]
                redirects[file.relative_to(directory).as_posix()] = unquote(urlsplit(url).path)
        return redirects

    def run_generator(self, program, *arguments, **options):
        if not shutil.which(program):
            skip_unless_ci(f"{program} is not installed")
        return run_process([program, *arguments], self.root, **options)

    def _get_relative_path(self, file):
        return (self.root / file).relative_to(self.root).as_posix()


def omit_keys(posts, *keys):
    """Return the nested mapping `posts` without `keys` at any depth."""

    def filter_keys(mapping):
        kept = ((key, value) for key, value in mapping.items() if key not in keys)
        return {
            key: filter_keys(value) if isinstance(value, dict) else value for key, value in kept
        }

    return filter_keys(posts)


def filter_by_status(status, posts):
    return {path: post for path, post in posts.items() if post.status == status}
