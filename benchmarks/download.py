"""Fetch the posts of the blogs in blogs.json with git, one subdirectory per blog.

python -m benchmarks.download BLOGS
"""

import argparse
import json
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

MANIFEST_PATH = Path(__file__).with_name("blogs.json")
POST_SUFFIXES = (".md", ".markdown", ".rst")
# Some blogs use reST directives from plugins that are not installed.
PELICAN_SETTINGS = {
    "PATH": "content",
    "TIMEZONE": "UTC",
    "FEED_ALL_ATOM": None,
    "CATEGORY_FEED_ATOM": None,
    "TRANSLATION_FEED_ATOM": None,
    "AUTHOR_FEED_ATOM": None,
    "AUTHOR_FEED_RSS": None,
    "DOCUTILS_SETTINGS": {"halt_level": 5, "report_level": 5, "exit_status_level": 5},
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("blogs", type=Path, help="the directory to write to")
    output_directory = parser.parse_args().blogs
    for blog in json.loads(MANIFEST_PATH.read_bytes()):
        directory = output_directory / blog["repository"].replace("/", "__")
        if not directory.exists():
            print(blog["repository"])
            download_blog(f"https://github.com/{blog['repository']}.git", blog, directory)


def download_blog(url: str, blog: dict[str, Any], directory: Path) -> None:
    """Copy the blog's posts to `directory`/content. None of the blog's own code is run or kept."""
    with tempfile.TemporaryDirectory() as checkout:
        for arguments in (
            ["init", "--quiet"],
            ["fetch", "--quiet", "--depth=1", url, blog["commit"]],
            ["checkout", "--quiet", "FETCH_HEAD"],
        ):
            subprocess.run(["git", *arguments], cwd=checkout, check=True)
        source_directory = Path(checkout, blog["content_directory"])
        for source in source_directory.rglob("*"):
            if source.suffix in POST_SUFFIXES and source.is_file(follow_symlinks=False):
                destination = directory / "content" / source.relative_to(source_directory)
                destination.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, destination)
    if blog["generator"] == "pelican":
        settings = PELICAN_SETTINGS | blog["settings"]
        lines = [f"{name} = {value!r}\n" for name, value in settings.items()]
        (directory / "pelicanconf.py").write_text("".join(lines), "utf-8")


if __name__ == "__main__":
    main()
