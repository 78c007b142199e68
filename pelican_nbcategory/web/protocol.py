"""The JSON that the page sends, and the replies that it receives."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ..application.decisions import Action, Decision, Outcome, Question
from ..content.taxonomy import Taxonomy
from ..editing.change_set import PostEdit, UrlPolicy
from ..reporting.messages import format_sentence
from ..reporting.review import describe_change_set, describe_outcome, format_outcome
from .page import render_template

type JsonObject = dict[str, Any]


class InvalidRequestError(Exception):
    """The request is not one that the page would send."""


def parse_decision(body: JsonObject) -> Decision:
    action = parse_choice(body, "action", Action)
    decision = Decision(
        action=action,
        posts=_parse_name_lists(body, "posts"),
        taxonomy=parse_taxonomy(body),
        old_names=parse_strings(body, "old_names"),
        names=parse_strings(body, "names"),
        entry_id=_parse_value(body, "entry_id", str),
        deferred_paths=parse_strings(body, "deferred_paths"),
        revision=_parse_value(body, "revision", int),
        needs_preview=body.get("needs_preview") is True,
        spellings=_parse_name_lists(body, "spellings"),
        url_policy=parse_url_policy(body),
        remember_url_policy=body.get("remember_url_policy") is True,
        confirmed_digest=_parse_value(body, "confirmed_digest", str) or "",
    )
    if action in (Action.FILE, Action.ADD, Action.REMOVE) and not all(decision.posts.values()):
        raise InvalidRequestError(f"the action {action} needs at least one name for each post")
    if action is Action.RENAME and not (decision.old_names and decision.names):
        raise InvalidRequestError("the action rename needs old_names and names")
    return decision


def parse_choice[T](body: Mapping[str, Any], key: str, enum: Callable[[Any], T]) -> T:
    try:
        return enum(body.get(key))
    except ValueError as error:
        raise InvalidRequestError(f"{key} has an unknown value") from error


def parse_taxonomy(body: Mapping[str, Any]) -> Taxonomy:
    return parse_choice(body, "taxonomy", Taxonomy) if "taxonomy" in body else Taxonomy.CATEGORY


def parse_url_policy(body: JsonObject) -> UrlPolicy:
    url_policy: UrlPolicy = body.get("url_policy")
    if url_policy not in ("keep", "redirect", "change", None):
        raise InvalidRequestError("url_policy must be keep, redirect, change or null")
    return url_policy


def parse_strings(body: JsonObject, key: str) -> list[str]:
    values = body.get(key, [])
    if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
        raise InvalidRequestError(f"{key[:200]} must be a list of strings")
    return values


def _parse_name_lists(body: JsonObject, key: str) -> dict[str, list[str]]:
    mapping = _parse_value(body, key, dict) or {}
    return {name: parse_strings(mapping, name) for name in mapping}


def _parse_value[T](body: JsonObject, key: str, expected_type: type[T]) -> T | None:
    value = body.get(key)
    if value is not None and not isinstance(value, expected_type):
        raise InvalidRequestError(f"{key} must be of type {expected_type.__name__}")
    return value


def serialize_question(question: Question, format_file: Callable[[Path], str]) -> JsonObject:
    details, preview = list(question.details), ""
    if change_set := question.change_set:
        details += describe_change_set(change_set, format_file)
        rows = [(edit, _list_term_changes(edit)) for edit in change_set.edits]
        preview = render_template("preview.html", rows=rows)
    return {
        "question": question.text,
        "details": details,
        "preview": preview,
        "answers": [
            {"label": answer.label, "fields": answer.fields} for answer in question.answers
        ],
        "can_remember": question.can_remember,
    }


def serialize_outcome(outcome: Outcome, format_file: Callable[[Path], str]) -> JsonObject:
    return {
        "message": format_outcome(outcome),
        "notes": describe_outcome(outcome, format_file),
        "is_error": bool(outcome.change_set.refused or outcome.conflicts),
        "undo": outcome.entry_id and {"entry_id": outcome.entry_id, "title": outcome.title},
        "missing_paths": outcome.missing_paths,
    }


def serialize_refusal(reason: str) -> JsonObject:
    return {"message": format_sentence(reason), "notes": [], "is_error": True, "missing_paths": []}


def _list_term_changes(edit: PostEdit) -> list[tuple[Taxonomy, list[str], list[str]]]:
    """Return the removed and the added names in each taxonomy that `edit` changes."""
    changes = []
    for taxonomy in Taxonomy:
        old_names, new_names = (
            [term.name for term in post.get_terms(taxonomy)]
            if taxonomy is Taxonomy.TAG or post.category_origin != "default"
            else []
            for post in (edit.post, edit.edited_post)
        )
        removed = [name for name in old_names if name not in new_names]
        added = [name for name in new_names if name not in old_names]
        if removed or added:
            changes.append((taxonomy, removed, added))
    return changes
