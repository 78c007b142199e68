"""Reuse the set-up of Markdown and Docutils, which dominates the time to parse a short text.

Verifying an edit parses little more than a header, several times per post.
"""

import copy
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from pelican import readers

from .fingerprint import list_custom_extensions

_META_PRIORITY = 27  # of Markdown's meta preprocessor
_Publisher = readers.docutils.core.Publisher


class ParserCache:
    def __init__(self, settings: Mapping[str, Any]) -> None:
        # A third-party extension can keep state that `Markdown.reset` does not clear.
        self._markdown_config = None if list_custom_extensions(settings) else settings["MARKDOWN"]
        self._markdown: Any = None
        self._meta_preprocessor: Any = None
        self._docutils_settings: dict[str, Any] = {}
        self._parse_date = lru_cache(maxsize=8)(readers.get_date)

    @contextmanager
    def activate(self) -> Iterator[None]:
        originals = readers.Markdown, _Publisher.get_settings, readers.get_date
        create_markdown, create_settings, _ = originals

        def get_markdown(**config: Any) -> Any:
            if config != self._markdown_config:
                return create_markdown(**config)
            if self._markdown is None:
                self._markdown = create_markdown(**config)
                self._meta_preprocessor = self._markdown.preprocessors["meta"]
            # Pelican's reader removes the preprocessor after each use.
            self._markdown.preprocessors.register(self._meta_preprocessor, "meta", _META_PRIORITY)
            self._markdown.parser.state.clear()
            return self._markdown.reset()

        def get_settings(publisher: Any, *args: Any, **defaults: Any) -> Any:
            components = map(type, (publisher.reader, publisher.parser, publisher.writer))
            key = repr((*components, args, defaults | {"warning_stream": None}))
            if key not in self._docutils_settings:
                self._docutils_settings[key] = create_settings(publisher, *args, **defaults)
            publisher.settings = copy.copy(self._docutils_settings[key])
            return publisher.settings

        readers.Markdown, _Publisher.get_settings = get_markdown, get_settings
        readers.get_date = self._parse_date
        try:
            yield
        finally:
            readers.Markdown, _Publisher.get_settings, readers.get_date = originals
