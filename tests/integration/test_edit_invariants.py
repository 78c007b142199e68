"""For random sites and commands, the real build changes only as the command announced.

Set NBCATEGORY_TEST_SEEDS to a number of seeds for a longer run.
"""

import os
import random
import re
from collections import defaultdict
from typing import NamedTuple

import pytest
from random_sites import HugoSite, JekyllSite, PelicanSite, get_output_file

SEED_COUNT = int(os.environ.get("NBCATEGORY_TEST_SEEDS", "2"))
EDIT_COUNT = 4
MAX_ATTEMPTS = 40
NEW_NAMES = ["Bikes", "New & old", "Thé", "birds", "C#", "cake", "Baking", "2020 trips"]
# What Pelican, and its more-categories plugin, call the category of a post that states none.
DEFAULT_CATEGORIES = {"misc", "none"}


class Command(NamedTuple):
    """`update_terms(title, terms)` is an independent model of the command's effect on a post."""

    arguments: list
    update_terms: object


def create_command(site, build):
    rng = site.rng
    taxonomy = rng.choice(["category", "category", "tag"])
    other_taxonomy, option = ("tag", []) if taxonomy == "category" else ("category", ["--tag"])
    names = {name for post in build.posts.values() for name in post.terms[taxonomy]}
    old_name = rng.choice(sorted(names - DEFAULT_CATEGORIES) or ["absent"])
    new_names = rng.sample(NEW_NAMES, rng.choice([1, 1, 1, 2]))
    new_keys = {name.lower() for name in new_names}
    titles = rng.sample(sorted(site.files), 3)
    files = [site.files[title] for title in titles]

    def find_matches(terms):
        is_nested = site.nests_categories and taxonomy == "category"
        prefix = f"{old_name}/"
        return {n for n in terms[taxonomy] if n == old_name or (is_nested and n.startswith(prefix))}

    def remove(title, terms):
        return terms | {taxonomy: terms[taxonomy] - find_matches(terms)}

    def rename(title, terms):
        renamed = {key + n.removeprefix(old_name) for n in find_matches(terms) for key in new_keys}
        return terms | {taxonomy: terms[taxonomy] - find_matches(terms) | renamed}

    def replace(title, terms):
        added = new_keys if find_matches(terms) else set()
        return terms | {taxonomy: terms[taxonomy] - find_matches(terms) | added}

    def add(title, terms):
        added = {new_names[0].lower()} if title in titles else set()
        return terms | {taxonomy: terms[taxonomy] | added}

    def convert(title, terms):
        return remove(title, terms) | {other_taxonomy: terms[other_taxonomy] | find_matches(terms)}

    def repeat_option(name):
        return [f"{name}={new_name}" for new_name in new_names]

    commands = [
        *[Command(["rename", old_name, *repeat_option("--to"), "--new", *option], rename)] * 3,
        Command(["remove", old_name, *option], remove),
        Command(["add", new_names[0], *files, "--new", *option], add),
        Command(["convert", old_name, "--to", other_taxonomy], convert),
    ]
    if taxonomy == "category":
        arguments = ["apply", "--all", "--from", old_name, *repeat_option("--category"), "--new"]
        commands.append(Command(arguments, replace))
    command = rng.choice(commands)
    policy = rng.choice([[], ["--keep-url"], ["--change-url"], ["--redirect"], ["--redirect"]])
    return command._replace(arguments=[*command.arguments, *policy, "--yes"])


def parse_announcements(output):
    """Return the announced target file, or None, by old file, under each heading."""
    sections, heading = defaultdict(dict), ""
    for line in output.splitlines():
        if not line.startswith(" "):
            heading = line.partition(":")[0]
        elif heading in ("Redirected", "Moved with no redirect", "No longer published"):
            old_url, _, new_url = re.sub(r" \(a feed.*", "", line.strip()).partition(" -> ")
            sections[heading][get_output_file(old_url)] = new_url and get_output_file(new_url)
    return sections


def get_stated_terms(post):
    return {taxonomy: names - DEFAULT_CATEGORIES for taxonomy, names in post.terms.items()}


def assert_posts_changed_as_requested(before, after, command, process):
    assert after.posts.keys() == before.posts.keys()
    for title, post in before.posts.items():
        terms, is_refused = get_stated_terms(post), re.search(rf"\b{title}\b", process.stderr)
        expected = terms if is_refused else command.update_terms(title, terms)
        assert get_stated_terms(after.posts[title]) == expected, title
        assert after.posts[title].other_content == post.other_content


def assert_urls_changed_as_announced(before, after, output):
    sections = parse_announcements(output)
    redirects, removed = sections["Redirected"], sections["No longer published"]
    moves = sections["Moved with no redirect"] | redirects
    for title, post in before.posts.items():
        assert after.posts[title].file == moves.get(post.file, post.file), title
    pages_before, pages_after = (b.files - b.redirects.keys() for b in (before, after))
    assert pages_before - pages_after == (removed.keys() | moves.keys())
    assert redirects.items() <= after.redirects.items()
    assert set(after.redirects.values()) <= pages_after
    for file, target in before.redirects.items():
        assert file in after.files or target in removed, file
    for file, titles in after.listings.items():
        assert titles or not before.listings.get(file) or "no longer lists" in output, file


@pytest.mark.parametrize("seed", range(SEED_COUNT))
@pytest.mark.parametrize(
    "site_class",
    [
        pytest.param(PelicanSite, marks=pytest.mark.slow),
        pytest.param(HugoSite, marks=pytest.mark.generator),
        pytest.param(JekyllSite, marks=pytest.mark.generator),
    ],
)
def test_commands_change_build_as_announced_and_undo_restores_sources(tmp_path, site_class, seed):
    site = site_class(tmp_path, random.Random(seed))
    build = site.build()
    snapshots = [site.snapshot_sources()]
    for _ in range(MAX_ATTEMPTS):
        command = create_command(site, build)
        process = site.run_command(*command.arguments, status=None)
        print(command.arguments, process.stdout, process.stderr, sep="\n")
        if (sources := site.snapshot_sources()) == snapshots[-1]:
            continue
        previous_build, build = build, site.build()
        assert_posts_changed_as_requested(previous_build, build, command, process)
        assert_urls_changed_as_announced(previous_build, build, process.stdout)
        snapshots.append(sources)
        if len(snapshots) > EDIT_COUNT:
            break
    assert len(snapshots) > EDIT_COUNT
    for sources in reversed(snapshots[:-1]):
        site.run_command("undo")
        assert site.snapshot_sources() == sources
