import itertools
import random

import pytest
from pelican.settings import read_settings

from pelican_nbcategory.generators.pelican import internals
from pelican_nbcategory.generators.pelican.sources import SourceFinder

DIRECTORIES = ("", "a/", "a/b/", "b/", "pages/", ".hidden/")
NAMES = ("x.md", "x.MD", "y.rst", "x.txt", ".#x.md", "md")
PATH_SETTINGS = ("", ".", "a", "a/", "./a", "a/b", "b", "b/x.md", "missing")


@pytest.mark.parametrize("seed", range(3))
def test_source_finder_matches_pelican(empty_blog, seed):
    all_paths = ["".join(parts) for parts in itertools.product(DIRECTORIES, NAMES)]
    for path in all_paths:
        empty_blog.write_file(path, "")
    rng = random.Random(seed)
    settings = read_settings(override={"PATH": str(empty_blog.content), "PLUGINS": []})
    generator = internals.create_articles_generator(settings)
    for _ in range(30):
        roots, excludes = (rng.sample(PATH_SETTINGS, rng.randint(1, 3)) for _ in range(2))
        settings |= {"ARTICLE_PATHS": roots, "ARTICLE_EXCLUDES": excludes}
        settings["IGNORE_FILES"] = rng.choice([[], [".*"], ["b", "*.rst"]])
        expected = sorted({p.removeprefix("./") for p in generator.get_files(roots, excludes)})
        finder = SourceFinder(generator, "ARTICLE")
        assert finder.list_paths() == expected
        assert sorted(filter(finder.includes_path, all_paths)) == expected
