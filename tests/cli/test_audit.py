import json
import shlex

import pytest
from blog import generate_text
from in_process import create_hugo_site, read_terms, run_command

pytestmark = pytest.mark.slow
LABEL_SETS = (["Food/Bread"], ["Python"], ["Food/Bread", "Birds"], ["Python", "Cycling"])


def write_post(site, path, topics, header):
    text = " ".join(generate_text("Baking" if "/" in topic else topic, path) for topic in topics)
    site.write_file(f"content/{path}.md", f"---\ntitle: Post\n{header}\n---\n{text}\n")


@pytest.fixture
def site(tmp_path):
    site = create_hugo_site(tmp_path)
    for index, names in enumerate(LABEL_SETS * 14):
        write_post(site, f"posts/{index}", names, f"categories: {names}")
    return site


def read_audit(site):
    return json.loads(run_command(site, "audit", "--format", "json").stdout)


def test_audit_shows_the_category_tree(site):
    lines = run_command(site, "audit").stdout.splitlines()
    index = next(i for i, line in enumerate(lines) if line.startswith("  Food "))
    assert lines[index].split() == ["Food", "0", "28", "n/a", "n/a"]
    assert lines[index + 1].startswith("    Food/Bread ")
    audit = read_audit(site)
    child = next(category for category in audit["categories"] if category["parent"])
    assert (child["name"], child["parent"], child["total_posts"]) == ("Food/Bread", "Food", 28)
    assert audit["multilabel"] is True


def test_audit_prints_a_working_command_for_a_missing_category(site):
    write_post(site, "posts/-a b", ["Python", "Cycling"], "categories: [Cycling]")
    (post,) = (post for post in read_audit(site)["posts"] if post["missing_categories"])
    assert [item["category"] for item in post["missing_categories"]] == ["Python"]
    run_command(site, "check")
    command = run_command(site, "audit").stdout.partition("add: nbcategory ")[2].splitlines()[0]
    run_command(site, *shlex.split(command))
    assert read_terms(site)["-a b"] == "Cycling, Python"


def test_audit_names_the_sections_that_hold_no_posts(site):
    for number in range(3):
        write_post(site, f"authors/{number}", ["Pottery"], "")
    assert "no page there has a category: authors (3 pages)" in run_command(site, "audit").stdout
    audit = read_audit(site)
    assert audit["non_post_sections"] == {"authors": 3}
    assert not any(post["path"].startswith("authors") for post in audit["posts"])


def test_audit_without_a_category_taxonomy_reports_tags_only(tmp_path):
    site = create_hugo_site(tmp_path)
    site.write_file("hugo.toml", '[taxonomies]\ntag = "tags"\n')
    for number, tag in enumerate(["oven", "oven", "ovens"] * 4):
        write_post(site, f"posts/{number}", ["Baking"], f"tags: [{tag}]")
    write_post(site, "posts/draft", ["Baking"], "draft: true")
    output = run_command(site, "audit").stdout
    assert "only tags are audited" in output and "oven (8), ovens (4)" in output
    assert "discover" not in output
    assert {post["verdict"] for post in read_audit(site)["posts"]} == {"unjudged"}
    run_command(site, "check", "--fail-on", "missing")
    assert "oven" in run_command(site, "suggest", "--tags").stdout
    assert "suggest --tags" in run_command(site, "suggest", status=2).stderr


def test_audit_lists_every_duplicate_tag_with_one_command(tmp_path):
    site = create_hugo_site(tmp_path)
    tags = [f"topic {letter}" for letter in "abcdefghijklmnopqrstuvwxy"]
    variants = [tag.replace(" ", "-") for tag in tags]
    for number, names in enumerate([tags, tags, variants]):
        write_post(site, f"posts/{number}", ["Baking"], f"tags: {names}")
    output = run_command(site, "audit").stdout
    assert output.count("spacing: ") == 25 and "json" not in output
    command = output.partition("merge all 25: nbcategory ")[2].splitlines()[0]
    run_command(site, *shlex.split(command), "--yes")
    assert read_audit(site)["tags"]["twins"] == []
