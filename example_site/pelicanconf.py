from pathlib import Path

SITENAME = "Evenings and Weekends"
PATH = "content"
TIMEZONE = "Europe/London"
DEFAULT_LANG = "en"

# The folders are years, so only a post's header gives it a category.
USE_FOLDER_AS_CATEGORY = False

THEME = "notmyidea"
THEME_TEMPLATES_OVERRIDES = [str(Path(__file__).parent / "templates")]

FEED_ALL_ATOM = None
CATEGORY_FEED_ATOM = None
TRANSLATION_FEED_ATOM = None
AUTHOR_FEED_ATOM = None
AUTHOR_FEED_RSS = None

# Optional: with PLUGINS unset, Pelican enables every installed plugin.
PLUGINS = ["nbcategory"]

# Optional: templates/article.html lists these below each article.
NBCATEGORY_RELATED_POSTS = 3
