"""Discover categories for a workspace, and store the proposals that the user was shown.

Accepting a proposal files the stored posts. A new search could give other posts, because
accepting one proposal changes the remaining clusters. The stored file is disposable.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..content.labels import is_confirmed
from ..content.taxonomy import Term, get_term_key
from ..errors import UserError
from ..filesystem import write_atomically
from ..state_directory import PROPOSALS_FILE
from ..text.formatting import format_list
lazy from ..analysis.discovery import discover_categories
lazy from ..analysis.results import CategoryProposal
lazy from .workspace import Workspace

_MAX_STORED_PROPOSALS = 200


class StoredProposal(NamedTuple):
    scope: str  # key of the category given to `discover`, or "" for the whole site
    name: str
    source_category: str | None
    paths: list[str]
    is_current: bool = False  # whether it is in the latest listing for uncategorized posts


def discover_proposals(
    workspace: Workspace, category_name: str | None = None
) -> tuple[CategoryProposal, ...]:
    """Return and store the proposals within `category_name`, or for the whole site."""
    proposals = _run_discovery(workspace, category_name)
    save_proposals(workspace.generator.state_directory, proposals, category_name)
    return proposals


def save_proposals(
    state_directory: Path, proposals: Sequence[CategoryProposal], category_name: str | None = None
) -> None:
    """Store `proposals` and keep earlier ones, which a terminal or a page may still show."""
    scope = get_term_key(category_name or "")
    shown = [_to_stored_proposal(proposal, scope) for proposal in proposals]
    shown_keys = {get_term_key(proposal.name) for proposal in shown}
    stored = _load_proposals(state_directory)
    earlier = [p for p in stored if p.scope != scope or get_term_key(p.name) not in shown_keys]
    if not scope or any(proposal.is_current for proposal in shown):
        earlier = [proposal._replace(is_current=False) for proposal in earlier]
    updated = (shown + earlier)[:_MAX_STORED_PROPOSALS]
    if updated != stored:
        with suppress(OSError):
            write_atomically(state_directory / PROPOSALS_FILE, json.dumps(updated))


def resolve_proposal(
    workspace: Workspace, name: str, category_name: str | None = None
) -> StoredProposal:
    """Return the proposal `name` as last shown, less the posts filed or confirmed since.

    If none is stored, or none of its posts is left, search again.
    """
    scope, key = get_term_key(category_name or ""), get_term_key(name)
    for stored in _load_proposals(workspace.generator.state_directory):
        is_match = stored.scope == scope and get_term_key(stored.name) == key
        if is_match and (paths := _get_pending_paths(workspace, stored)):
            return stored._replace(paths=paths)
    proposals = _run_discovery(workspace, category_name)
    for proposal in proposals:
        if get_term_key(proposal.name) == key:
            return _to_stored_proposal(proposal, scope)
    names = format_list([proposal.name for proposal in proposals]) or "none"
    raise UserError(f"No group is called {name!r}. Those proposed: {names}")


def get_proposed_destinations(workspace: Workspace) -> dict[str, str]:
    """Return the proposed category of each uncategorized post in the latest listing, by path."""
    destinations: dict[str, str] = {}
    for stored in _load_proposals(workspace.generator.state_directory):
        if stored.is_current:
            destinations |= dict.fromkeys(_get_pending_paths(workspace, stored), stored.name)
    return destinations


def _run_discovery(workspace: Workspace, category_name: str | None) -> tuple[CategoryProposal, ...]:
    category = _find_category(workspace, category_name) if category_name else None
    return discover_categories(workspace.auditor, category)


def _find_category(workspace: Workspace, name: str) -> Term:
    """Return the category `name` as the site spells it. It may have posts only in its children."""
    key = workspace.generator.create_category(name).key
    terms = sorted({term for label in workspace.auditor.assignments.labels for term in label})
    for term in terms:
        if term.key == key:
            return term
    for term in terms:
        if key in term.ancestor_keys:
            ancestor_name = term.ancestor_names[term.ancestor_keys.index(key)]
            return workspace.generator.create_category(ancestor_name)
    raise UserError(f"No post has the category {name!r}")


def _get_pending_paths(workspace: Workspace, proposal: StoredProposal) -> list[str]:
    """Return the paths of the proposal's posts that are still unconfirmed and in its source."""
    assignments, source = workspace.auditor.assignments, proposal.source_category
    source_key = workspace.generator.create_category(source).key if source else None
    proposed_paths, pending_paths = set(proposal.paths), []
    for index, post in enumerate(workspace.site.posts):
        if post.path not in proposed_paths or is_confirmed(post, assignments.labels[index]):
            continue
        if source_key is None:
            is_in_source = assignments.needs_category(index)
        else:
            is_in_source = assignments.has_category(index, source_key)
        if is_in_source:
            pending_paths.append(post.path)
    return pending_paths


def _to_stored_proposal(proposal: CategoryProposal, scope: str) -> StoredProposal:
    paths, source = sorted(post.path for post in proposal.posts), proposal.source_category
    return StoredProposal(scope, proposal.name, source, paths, is_current=source is None)


def _load_proposals(state_directory: Path) -> list[StoredProposal]:
    with suppress(OSError, ValueError, TypeError):
        records = json.loads((state_directory / PROPOSALS_FILE).read_bytes())
        proposals = [StoredProposal(*record) for record in records]
        if all(isinstance(text, str) for p in proposals for text in (p.name, *p.paths)):
            return proposals
    return []
