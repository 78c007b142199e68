"""Find the blogs to measure, and load them as the command line does."""

from pathlib import Path

from pelican_nbcategory.application.workspace import Workspace
from pelican_nbcategory.content.posts import Site
from pelican_nbcategory.generators.detection import locate_site
from pelican_nbcategory.generators.location import SETTINGS_FILE

EXAMPLE_SITE = Path(__file__).resolve().parents[1] / "example_site"


def list_site_directories(parent: Path) -> list[Path]:
    """Return the subdirectories of `parent` that contain a `content` directory."""
    return sorted(content.parent.resolve() for content in parent.glob("*/content"))


def open_site(directory: Path) -> Workspace:
    has_settings = (directory / SETTINGS_FILE).exists()
    return Workspace(locate_site(directory, content=None if has_settings else "content"))


def read_site(directory: Path) -> Site:
    return open_site(directory).site
