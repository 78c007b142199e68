"""Find Hugo's `ref`, `relref`, `GetPage` and `pageRef` lookups of term pages."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Set
from pathlib import Path
from typing import NamedTuple

from ..base import Reference
from ..field_values import get_string
from ..site_files import read_prefix, walk_text_files
from .config import HugoConfig
from .content_tree import ContentTree
from .values import normalize_path

_QUOTED = r"""(?:"(?P<target>[^"\n]*)"|`(?P<raw>[^`\n]*)`|'(?P<single>[^'\n]*)')"""
_SHORTCODE = re.compile(r"\{\{[<%]\s*(?:rel)?ref\s(?P<arguments>[^{}]*?)/?\s*[>%]\}\}")
_ARGUMENT = re.compile(r"""(?:(\w+)\s*=\s*)?(?:"([^"]*)"|`([^`]*)`|([^\s"`]+))""")
_TEMPLATE_CALL = re.compile(
    r"""(?:\b(?:rel|Rel|urls\.Rel|urls\.)?[rR]ef\s+(?:[.$][\w.]*\s+|page\s+)?"""
    r"""(?:\(dict\s[^()]*?"path"\s+)?|(?P<lookup>\.GetPage\s+))""" + _QUOTED
)
_MENU_ENTRY = re.compile(r"""(?i)\bpageRef["']?\s*[:=]\s*["']?([^"'\n,}]+)""")
_FILE_SUFFIX = re.compile(r"(?:/_?index)?(?:\.[a-z-]+)?\.(?:md|markdown|html)$|/_?index$")

type PageId = tuple[str, str]  # a logical path and a language


class _Lookup(NamedTuple):
    offset: int
    target: str
    is_required: bool  # whether Hugo logs an error if no single page matches
    lang: str = ""


class ReferenceFinder:
    def __init__(self, config: HugoConfig, tree: ContentTree) -> None:
        self._config, self._tree = config, tree
        self._errors_are_fatal = (
            get_string(config.values, "reflinkserrorlevel").lower() != "warning"
        )
        roots = [config.root, *(module.directory for module in config.modules if module.directory)]
        self._template_directories = [root / "layouts" for root in roots]
        self.page_names = {
            (posixpath.basename(path.logical_path), path.lang)
            for paths in tree.paths_by_file.values()
            for path in paths
            if not path.is_branch
        }

    def find_references(
        self, texts: Mapping[Path, str], pages: Set[PageId], *, ambiguous: bool = False
    ) -> Iterator[Reference]:
        """Yield the lookups in `texts` and in all templates that resolve to one of `pages`.

        With `ambiguous`, yield instead those by a bare name that both one of `pages` and a regular
        page have, which Hugo cannot resolve.
        """
        names = {(posixpath.basename(path), lang) for path, lang in pages}
        templates = {
            file: read_prefix(file, -1)
            for directory in self._template_directories
            for file in walk_text_files(directory, lambda _: True)
        }
        for file, text in (templates | dict(texts)).items():
            for lookup in self._iter_lookups(file, text):
                for path, lang in self._resolve(file, lookup):
                    if path.startswith("/"):
                        matches = (path, lang) in pages and not ambiguous
                    else:
                        is_shared = (path, lang) in self.page_names
                        matches = (path, lang) in names and is_shared == ambiguous
                    if matches:
                        line = text.count("\n", 0, lookup.offset) + 1
                        stops_build = lookup.is_required and self._errors_are_fatal
                        yield Reference(file, line, lookup.target, stops_build)
                        break

    def _iter_lookups(self, file: Path, text: str) -> Iterator[_Lookup]:
        for match in _SHORTCODE.finditer(text):
            arguments = {
                name or "path": "".join(values)
                for name, *values in reversed(_ARGUMENT.findall(match["arguments"]))
            }
            lang = arguments.get("lang", "").lower()
            yield _Lookup(match.start(), arguments.get("path", ""), True, lang)
        for match in _MENU_ENTRY.finditer(text):
            yield _Lookup(match.start(), match[1].strip(), False)
        if any(map(file.is_relative_to, self._template_directories)):
            for match in _TEMPLATE_CALL.finditer(text):
                target = match["target"] or match["raw"] or match["single"] or ""
                yield _Lookup(match.start(), target, not match["lookup"])

    def _resolve(self, file: Path, lookup: _Lookup) -> Iterator[PageId]:
        """Yield, for each language, the candidate paths up to the first that is a content file.

        The last candidate for a target without a slash is that bare name.
        """
        target = _FILE_SUFFIX.sub("", normalize_path(lookup.target.partition("#")[0])).rstrip("/")
        if not target:
            return
        origins = {path.lang: path for path in self._tree.paths_by_file.get(file, ())}
        for lang in origins or self._config.languages:
            directories = ["/"]
            if origin := origins.get(lang):
                directories[:0] = [origin.logical_path, posixpath.dirname(origin.logical_path)]
            lang = lookup.lang or lang
            for directory in directories:
                path = posixpath.normpath(posixpath.join(directory, target))
                yield path, lang
                if self._tree.get_file(path, lang):
                    break
            else:
                if "/" not in target:
                    yield target, lang
