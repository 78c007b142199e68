"""Write the audit's files."""

from contextlib import suppress
from pathlib import Path

from ..errors import UserError, describe_error
from ..filesystem import write_atomically
from ..state_directory import AUDIT_JSON_FILE, AUDIT_PAGE_FILE
from .commands import CommandFormatter, create_command_formatter
lazy from ..analysis.results import Audit
lazy from ..application import proposals
lazy from ..application.workspace import Workspace
lazy from . import html, json_output


def save_audit(audit: Audit, directory: Path, commands: CommandFormatter) -> Path:
    """Write the audit's JSON and page to `directory`, and return the page's path."""
    try:
        write_atomically(
            directory / AUDIT_JSON_FILE, json_output.format_json(json_output.serialize_audit(audit))
        )
        write_atomically(directory / AUDIT_PAGE_FILE, html.render_private_page(audit, commands))
    except OSError as error:
        remove_audit(directory)
        raise UserError(
            f"Could not write the audit to {directory}: {describe_error(error)}"
        ) from error
    proposals.save_proposals(directory, audit.groups)
    return directory / AUDIT_PAGE_FILE


def save_workspace_audit(workspace: Workspace) -> Path:
    """Save the audit of `workspace` in its state directory, and return the page's path."""
    generator = workspace.generator
    commands = create_command_formatter(workspace, generator.location.root)
    return save_audit(workspace.audit, generator.state_directory, commands)


def remove_audit(directory: Path) -> None:
    """Remove an earlier audit, so that it cannot be mistaken for the current one."""
    for name in (AUDIT_PAGE_FILE, AUDIT_JSON_FILE):
        with suppress(OSError):
            (directory / name).unlink()


def publish_audit(audit: Audit, output_directory: Path, save_as: str, site_url: str) -> None:
    """Written directly, not through Pelican's writer, so that no sitemap lists it."""
    target, prefix = output_directory / save_as, f"NBCATEGORY_AUDIT_SAVE_AS is {save_as!r}"
    try:
        if not target.resolve().is_relative_to(output_directory):
            raise UserError(f"{prefix}, which leads outside the output directory")
        if target.exists() and html.GENERATOR_META_TAG.encode() not in target.read_bytes()[:1000]:
            raise UserError(f"{prefix}, but the output already has another page there")
        target.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(target, html.render_public_page(audit, site_url))
    except OSError as error:
        raise UserError(f"{prefix}, which could not be written: {describe_error(error)}") from error
