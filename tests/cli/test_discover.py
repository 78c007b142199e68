import json
import re
import shlex

import pytest
from blog import FILLER_WORDS, generate_text, snapshot_directory
from generator_sites import GeneratorSite
from in_process import audit_posts, read_terms, run_command

pytestmark = pytest.mark.slow
POT_STEMS = {f"pots{number}" for number in range(12)}


@pytest.fixture
def pottery_blog(blog):
    for stem in POT_STEMS:
        blog.write_post(f"{stem}.md", "Pottery", "Misc", tags="Clay")
    return blog


def read_groups(site, *arguments):
    return json.loads(run_command(site, "discover", *arguments, "--format=json").stdout)["groups"]


def get_accept_commands(site, *arguments):
    lines = re.findall("accept: +(.*)", run_command(site, "discover", *arguments).stdout)
    return [shlex.split(line)[1:] for line in lines]


def get_stems_in(site, category):
    return {stem for stem, names in read_terms(site).items() if names == category}


def test_discover_accept_and_undo(pottery_blog):
    before = snapshot_directory(pottery_blog.content)
    (group,) = read_groups(pottery_blog)
    assert (group["name"], group["from"], group["recognised"]) == ("Clay", None, 1)
    assert set(group["posts"]) == {f"{stem}.md" for stem in POT_STEMS}
    (command,) = get_accept_commands(pottery_blog)
    assert "Add --yes" in run_command(pottery_blog, *command, status=2).stderr
    run_command(pottery_blog, *command, "--as", "Ceramics", "--yes")
    assert get_stems_in(pottery_blog, "Ceramics") == POT_STEMS
    run_command(pottery_blog, "undo")
    assert snapshot_directory(pottery_blog.content) == before


def test_discover_all_lists_every_post(pottery_blog):
    summary = run_command(pottery_blog, "discover").stdout
    assert (summary.count("content/pots"), "recognised" in summary) == (3, False)
    _, *command = shlex.split(re.search("every post: (.*)", summary)[1])
    assert run_command(pottery_blog, *command).stdout.count("content/pots") == 12


def test_discover_without_groups(blog):
    assert (
        run_command(blog, "discover").stdout == "No group of posts stands out as a new category.\n"
    )
    assert read_groups(blog) == []


def test_discover_groups_tagged_posts_without_shared_words(pottery_blog):
    for number in range(8):
        body = " ".join([FILLER_WORDS, *(f"thing{number}x{index}" for index in range(40))])
        title = f"Saying{number}"
        pottery_blog.write_post(f"quote{number}.md", "Baking", body=body, title=title, tags="quote")
    sizes = {group["name"]: len(group["posts"]) for group in read_groups(pottery_blog)}
    assert sizes == {"Clay": 12, "Quote": 8}


def test_discover_except_leaves_posts_unchanged(pottery_blog):
    excluded = ["--except", "content/pots0.md", "pots1.md", "--except", "content/pots2.md"]
    run_command(pottery_blog, "discover", "--accept", "Clay", *excluded, "--yes")
    assert get_stems_in(pottery_blog, "Misc") == {"pots0", "pots1", "pots2"}
    assert len(get_stems_in(pottery_blog, "Clay")) == 9


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--accept", "Glass"], "Those proposed: Clay"),
        (["Glass"], "No post has the category 'Glass'"),
        (["--as", "Glass"], "--as goes with --accept"),
        (["--except", "content/pots0.md"], "--except goes with --accept"),
        (["--accept", "clay", "--as", "Bakng"], "add --new"),
        (["--accept", "Clay", "--except", "content/birds0.md"], "is not in the group Clay"),
        (["--accept", "Clay", "--except", "content/absent.md"], "does not exist"),
        (["--accept", "Clay", "--except", "content"], "leaves no post"),
    ],
)
def test_discover_rejects_invalid_arguments(pottery_blog, arguments, message):
    before = snapshot_directory(pottery_blog.content)
    assert message in run_command(pottery_blog, "discover", "--yes", *arguments, status=2).stderr
    assert snapshot_directory(pottery_blog.content) == before


@pytest.mark.parametrize(
    ("allowed", "expected"),
    [(["Baking"], "first add its name to"), (["Baking", "Clay"], "nbcategory discover --accept")],
)
def test_discover_offers_command_only_for_allowed_name(pottery_blog, allowed, expected):
    pottery_blog.configure(NBCATEGORY_ALLOWED=allowed)
    assert f"accept:  {expected}" in run_command(pottery_blog, "discover").stdout
    run_command(pottery_blog, "audit")
    page = (pottery_blog.root / ".nbcategory/audit.html").read_text("utf-8")
    assert ("--accept Clay" in page) is ("Clay" in allowed)


def test_discover_offers_no_command_for_uneditable_posts(pottery_blog):
    for stem in POT_STEMS:
        (pottery_blog.content / f"{stem}.md").chmod(0o444)
    output = run_command(pottery_blog, "discover").stdout
    assert "Clay: 12 posts" in output
    assert "it is read-only" in output
    assert "--accept" not in output


@pytest.mark.parametrize("listing_command", ["discover", "audit"])
def test_discover_accept_files_shown_posts_that_are_pending(pottery_blog, listing_command):
    run_command(pottery_blog, listing_command)
    for number in range(4):
        pottery_blog.write_post(f"unseen{number}.md", "Pottery", "Misc", tags="Clay")
    run_command(pottery_blog, "apply", "content/pots0.md", "--category", "Birds")
    run_command(pottery_blog, "keep", "content/pots1.md")
    run_command(pottery_blog, "discover", "--accept", "clay", "--yes")
    assert get_stems_in(pottery_blog, "Clay") == POT_STEMS - {"pots0", "pots1"}


@pytest.mark.parametrize("content", ["[[", "{}", '[["", "Clay", null, 3]]', "[[1, 2, 3, 4]]"])
def test_discover_accept_searches_again_if_stored_file_is_damaged(pottery_blog, content):
    run_command(pottery_blog, "discover")
    (pottery_blog.root / ".nbcategory/offers.json").write_text(content)
    run_command(pottery_blog, "discover", "--accept", "Clay", "--yes")
    assert get_stems_in(pottery_blog, "Clay") == POT_STEMS


@pytest.mark.parametrize("accepts_first", [False, True])
def test_discover_accept_and_apply_all_work_in_any_order(blog, accepts_first):
    stems = {f"sourdough{number}" for number in range(10)}
    for stem in stems:
        body = f"{generate_text('Baking', stem)} levain banneton autolyse levain banneton"
        blog.write_post(f"{stem}.md", "Baking", body=body, title=f"Levain {stem}", tags="levain")
    blog.write_post("script.md", "Python")
    commands = [["apply", "--all"], *get_accept_commands(blog)]
    results = audit_posts(blog)
    assert any(results[f"{stem}.md"]["proposed_category"] == "Levain" for stem in stems)
    assert not any(results[f"{stem}.md"]["confident"] for stem in stems)
    for command in reversed(commands) if accepts_first else commands:
        run_command(blog, *command, "--yes")
    assert get_stems_in(blog, "Levain") == stems
    assert read_terms(blog)["script"] == "Python"


def test_discover_accept_in_nested_category_keeps_other_categories(tmp_path):
    site = GeneratorSite(tmp_path / "site")
    site.write_file("hugo.toml", 'baseURL = "https://example.org/"\n')
    for topic, names in {
        "Baking": "Fun/Baking",
        "Pottery": "Notes, Fun",
        "Birds": "Notes, Fun",
    }.items():
        for number in range(8):
            header = f"title: Post {number}\ncategories: [{names}]\ntags: [{topic}]"
            site.write_post(f"content/posts/{topic}{number}.md", header, topic)
    for command in get_accept_commands(site, "fun"):
        run_command(site, *command, "--yes")
    assert set(read_terms(site).values()) == {
        "Fun/Baking",
        "Notes, Fun/Pottery",
        "Notes, Fun/Birds",
    }


def test_discover_example_site_is_independent_of_hash_seed(example_blog):
    outputs = [
        example_blog.run_cli("discover", "--format=json", env={"PYTHONHASHSEED": seed}).stdout
        for seed in "12"
    ]
    assert outputs[0] == outputs[1]
    (group,) = json.loads(outputs[0])["groups"]
    posts = audit_posts(example_blog).values()
    expected_paths = [post["path"] for post in posts if post["category"] == "Miscellaneous"]
    assert (group["name"], sorted(group["posts"])) == ("Allotment", sorted(expected_paths))
