"""Completion and hover for the category or tag under the cursor."""

from collections.abc import Sequence
from typing import NamedTuple

from lsprotocol import types

from ..analysis.evidence import build_evidence
from ..analysis.results import RankedTerm
from ..application.failure_policy import split_result
from ..application.unsaved import PostView, preview_body
from ..application.workspace import Workspace
from ..content.taxonomy import Taxonomy, get_term_key
from ..headers.completion import CompletionSlot, find_completion_slot
from ..reporting.messages import format_sentence
from ..text.formatting import format_count, format_probability
from .buffer import Buffer


class TermSlot(NamedTuple):
    taxonomy: Taxonomy
    slot: CompletionSlot


def find_term_slot(
    workspace: Workspace, path: str, buffer: Buffer, position: types.Position
) -> TermSlot | None:
    """Return the category or tag at `position`. This only scans the header."""
    text, offset = buffer.source.normalized, buffer.get_offset(position)
    for taxonomy in Taxonomy:
        for field in workspace.generator.get_term_fields(path, taxonomy):
            if slot := find_completion_slot(text, buffer.extension, field, offset):
                return TermSlot(taxonomy, slot)
    return None


def list_completions(
    view: PostView, buffer: Buffer, term_slot: TermSlot
) -> list[types.CompletionItem]:
    """Return the site's terms that the field lacks, most probable first."""
    workspace, (taxonomy, slot) = view.workspace, term_slot
    # Pelican's built-in reader does not parse YAML, so its tags are never written as a list.
    tag_fields = workspace.generator.get_term_fields(view.post.path, Taxonomy.TAG)
    parses_yaml = workspace.site.generator_name != "Pelican" or any(f.as_list for f in tag_fields)
    stated_keys = {get_term_key(item.name) for item in slot.other_items}
    item_range = buffer.get_range(slot.item.start, slot.item.end)
    items: list[types.CompletionItem] = []
    for term in _rank_terms(view, taxonomy, slot.item.name):
        edits = slot.format_edits(term.name, parses_yaml=parses_yaml)
        if not edits or get_term_key(term.name) in stated_keys:
            continue
        detail = f"{format_probability(term.probability)}, {format_count(term.post_count, 'post')}"
        additional_edits = [
            types.TextEdit(buffer.get_range(edit.start, edit.end), edit.replacement)
            for edit in edits[1:]
        ]
        items.append(
            types.CompletionItem(
                term.name,
                kind=types.CompletionItemKind.EnumMember,
                detail=detail,
                sort_text=f"{len(items):05}",
                filter_text=term.name,
                text_edit=types.TextEdit(item_range, edits[0].replacement),
                additional_text_edits=additional_edits or None,
            )
        )
    return items


def describe_term(view: PostView, buffer: Buffer, term_slot: TermSlot) -> types.Hover:
    """Return a term's post count and, for a category, the verdict and the words behind it."""
    workspace, taxonomy, item = view.workspace, term_slot.taxonomy, term_slot.slot.item
    post_count = format_count(_count_posts(workspace, taxonomy, item.name), "published post")
    lines = [f"{item.name}: {post_count}"]
    if taxonomy is Taxonomy.CATEGORY:
        result = view.audit_post()
        key, parts = get_term_key(item.name), split_result(result)
        part = next((p for p in parts if get_term_key(p.flagged_category or "") == key), result)
        lines += ["", f"{part.verdict}: {format_sentence(part.message)}"]
        for evidence in build_evidence(workspace.auditor, {view.post_index: result}).values():
            for name, words in evidence.explanation.reasons_by_category:
                lines.append(f"For {name}: {', '.join(words) or 'no word in particular'}")
    # Plain text, because names and words come from posts and could be read as Markdown.
    contents = types.MarkupContent(types.MarkupKind.PlainText, "\n".join(lines))
    return types.Hover(contents, buffer.get_range(item.start, item.end))


def _rank_terms(view: PostView, taxonomy: Taxonomy, typed_name: str) -> list[RankedTerm]:
    if view.post.read_error:  # Usually the header is incomplete.
        view = preview_body(view)
    workspace, post = view.workspace, view.post
    allowed: Sequence[str] = ()
    if taxonomy is Taxonomy.TAG:
        query = workspace.site.corpus.take_rows([view.post_index])
        terms = view.previewer.tag_suggester.rank_tags(view.post_index, query)
    else:
        terms = workspace.auditor.rank_categories(view.post_index)
        allowed = workspace.generator.options.allowed or ()
    # The buffer counts as saved, so a published post turns half a word into a term of one post.
    own_count = int(post.status == "published")
    typed_key = get_term_key(typed_name)
    terms = [t for t in terms if t.post_count > own_count or get_term_key(t.name) != typed_key]
    keys = {get_term_key(term.name) for term in terms}
    return terms + [RankedTerm(name, 0, 0) for name in allowed if get_term_key(name) not in keys]


def _count_posts(workspace: Workspace, taxonomy: Taxonomy, name: str) -> int:
    key, posts = get_term_key(name), workspace.site.posts
    published = [index for index, post in enumerate(posts) if post.status == "published"]
    if taxonomy is Taxonomy.CATEGORY:
        return sum(workspace.auditor.assignments.has_category(index, key) for index in published)
    return sum(any(tag.key == key for tag in posts[index].tags) for index in published)
