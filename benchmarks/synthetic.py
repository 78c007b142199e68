"""Generate large sites by mutating words of real posts, so that the vocabulary keeps growing.

python -m benchmarks.synthetic BLOGS OUTPUT_DIRECTORY POST_COUNT
"""

import argparse
import html
import random
import re
from collections.abc import Iterator, Sequence
from datetime import date, timedelta
from pathlib import Path
from typing import NamedTuple

from pelican_nbcategory.text.tokenizer import extract_text_and_elements

from .sites import list_site_directories, open_site

SETTINGS = """\
PATH = "content"
TIMEZONE = "UTC"
FEED_ALL_ATOM = CATEGORY_FEED_ATOM = AUTHOR_FEED_ATOM = AUTHOR_FEED_RSS = None
TRANSLATION_FEED_ATOM = None
"""
_MAX_CATEGORIES = 100
_POSTS_PER_SITE = 150
_MAX_BODY_LENGTH = 8000
_WORD_MUTATION_RATE = 0.03
_WORD = re.compile(r"[^\W\d_]{4,12}")
_MARKDOWN_SYNTAX = re.compile(r"[<>\[\]{}`*_#|:\\]|^\W+", re.M)


class RenderedPost(NamedTuple):
    title: str
    category: str
    tags: tuple[str, ...]
    html: str


def render_posts(directory: Path, max_count: int | None = None) -> Iterator[RenderedPost]:
    """Yield a sample of the site's published posts that have a category."""
    generator = open_site(directory).generator
    paths = generator.list_paths()
    for path in random.Random(0).sample(paths, min(max_count or len(paths), len(paths))):
        post, document, *_ = generator.read_post(
            path, (generator.content_directory / path).read_bytes()
        )
        if post.status == "published" and post.categories:
            yield RenderedPost(
                post.title, post.categories[0].slug, tuple(document.tags), document.html
            )


def collect_seed_posts(directories: Sequence[Path]) -> list[RenderedPost]:
    """Return posts of the largest categories. Equal names on two sites are two categories."""
    by_category: dict[str, list[RenderedPost]] = {}
    for index, directory in enumerate(directories):
        for post in render_posts(directory, _POSTS_PER_SITE):
            name = f"{post.category} {index}"
            by_category.setdefault(name, []).append(post._replace(category=name))
    largest = sorted(by_category.values(), key=len, reverse=True)[:_MAX_CATEGORIES]
    return [post for posts in largest for post in posts]


def write_site(directory: Path, seeds: Sequence[RenderedPost], size: int) -> Path:
    rng = random.Random(size)

    def mutate_word(word: re.Match[str]) -> str:
        if rng.random() >= _WORD_MUTATION_RATE:
            return word[0]
        return word[0] + "".join(rng.choices("aeiklmnost", k=2))

    for index, seed in enumerate(rng.choices(seeds, k=size)):
        text = _MARKDOWN_SYNTAX.sub(" ", extract_text_and_elements(seed.html)[0][:_MAX_BODY_LENGTH])
        paragraphs = [line.strip() for line in text.splitlines() if rng.random() < 0.9]
        day = date(2000, 1, 1) + timedelta(rng.randrange(9000))
        header = (
            f"Title: {html.escape(seed.title) or 'Untitled'}\nDate: {day}\nSlug: p{index}\n"
            f"Category: {seed.category}\nTags: {', '.join(seed.tags[:3])}\n\n"
        )
        file = directory / "content" / str(2000 + index % 25) / f"p{index}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(
            header + _WORD.sub(mutate_word, "\n\n".join(filter(None, paragraphs))), "utf-8"
        )
    (directory / "pelicanconf.py").write_text(SETTINGS, "utf-8")
    return directory


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("blogs", type=Path, help="a directory of blogs")
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("post_count", type=int)
    arguments = parser.parse_args()
    seeds = collect_seed_posts(list_site_directories(arguments.blogs))
    write_site(arguments.output_directory, seeds, arguments.post_count)


if __name__ == "__main__":
    main()
