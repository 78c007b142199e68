"""Find misfiled posts on a Pelican blog, and suggest categories, with naive Bayes.

Pelican imports every installed plugin on every build, so these imports are lazy.
"""

from ._version import __version__
lazy from .api import Classifier
lazy from .plugin.signals import connect_signals
lazy from .text.fields import Document

__all__ = ["Classifier", "Document", "__version__", "register"]


def register() -> None:
    connect_signals()
