"""Locate the site that a command refers to, and open its generator adapter."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..errors import UserError
from .base import Generator
from .location import SETTINGS_FILE, SiteLocation
lazy from .directory import DirectorySite
lazy from .hugo import config as hugo_config
lazy from .hugo.site import HugoSite
lazy from .jekyll import config as jekyll_config
lazy from .jekyll.site import JekyllSite
lazy from .pelican.site import PelicanSite
lazy from .site_files import CONFIG_SUFFIXES


def make_absolute(path: str | Path, base: Path) -> Path:
    return Path(os.path.abspath(base / os.path.expanduser(path)))


def locate_site(
    working_directory: Path,
    settings: str | None = None,
    content: str | None = None,
    files: Sequence[str] = (),
) -> SiteLocation:
    """Resolve the command-line values of `-s`, `--content` and FILE... to a site."""
    directory = make_absolute(content, working_directory) if content else None
    if settings:
        settings_file = make_absolute(settings, working_directory)
        if not settings_file.is_file():
            raise UserError(f"The settings file {settings} does not exist")
        return _create_location(settings_file)._replace(content_directory=directory)
    if not directory:
        return _find_enclosing_site(working_directory) or _find_site_below(working_directory, files)
    location = _find_enclosing_site(directory)
    if location and location.generator_name != "Pelican":
        return location._replace(content_directory=directory)
    return SiteLocation(working_directory, content_directory=directory, generator_name="")


def find_site_in(directory: Path) -> SiteLocation | None:
    """Return the site whose root is `directory`. Parent directories are not searched."""
    if os.path.isfile(directory / SETTINGS_FILE):
        return _create_location(directory / SETTINGS_FILE)
    file = hugo_config.find_config_file(directory) or jekyll_config.find_config_file(directory)
    return _create_location(file) if file else None


def open_generator(location: SiteLocation) -> Generator:
    directory = location.content_directory
    if directory and not directory.is_dir():
        raise UserError(f"{directory} is not a directory")
    if location.generator_name == "Pelican":
        return PelicanSite.open(location)
    if location.generator_name:
        site = HugoSite(location) if location.generator_name == "Hugo" else JekyllSite(location)
        if not directory or site.reads_directory(directory):
            return site
    return DirectorySite(SiteLocation(location.root, None, directory, generator_name=""))


def get_site_arguments(location: SiteLocation, working_directory: Path) -> dict[str, Path]:
    """Return the options that select `location` for a command run in `working_directory`."""
    settings, content = location.settings_file, location.content_directory
    with suppress(UserError):
        detected = locate_site(working_directory, content=str(content) if content else None)
        # publishconf.py reads the same posts as the pelicanconf.py in its directory.
        if settings == detected.root / "publishconf.py":
            detected = detected._replace(settings_file=settings)
        if detected == location:
            settings = None
    return {option: path for option, path in (("-s", settings), ("--content", content)) if path}


def _create_location(file: Path) -> SiteLocation:
    if file.suffix == ".py" or file.suffix.lower() not in CONFIG_SUFFIXES:
        return SiteLocation(file.parent, file)
    if file.name.startswith("_config"):
        return SiteLocation(file.parent, file, generator_name="Jekyll")
    return SiteLocation(hugo_config.get_site_root(file), file, generator_name="Hugo")


def _find_enclosing_site(start: Path) -> SiteLocation | None:
    return next(filter(None, map(find_site_in, (start, *start.parents))), None)


def _find_site_below(base: Path, files: Sequence[str]) -> SiteLocation:
    """pre-commit runs in the repository root, and the site may be in a subdirectory."""
    paths = {make_absolute(file, base) for file in files if file != "-"}
    directories = {path if path.is_dir() else path.parent for path in paths}
    sites = set(filter(None, map(_find_enclosing_site, directories)))
    if not sites and files:
        subdirectories = [*base.glob("[!.]*/"), *base.glob("[!.]*/*/")]
        sites = set(filter(None, map(find_site_in, subdirectories)))
        # A Hugo theme has its own configuration file, so nested sites are ignored.
        roots = {site.root for site in sites}
        sites = {site for site in sites if roots.isdisjoint(site.root.parents)}
    if len(sites) > 1:
        names = sorted(os.path.relpath(site.settings_file or site.root, base) for site in sites)
        raise UserError(f"There are several sites here ({', '.join(names)}): choose one with -s")
    if not sites:
        raise UserError(
            f"No {SETTINGS_FILE}, Hugo site or Jekyll site in this directory or above. Name the "
            "settings file with -s, or a plain directory of posts with --content"
        )
    return sites.pop()
