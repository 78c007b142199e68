from in_memory import make_audit, make_labeled_posts, make_post
from nested_posts import make_nested_posts


def get_reports(posts):
    return {report.name: report for report in make_audit(posts).categories}


def test_build_category_reports_counts_a_category_that_is_always_second():
    posts = [make_post(f"{n}.md", "Baking", "Baking", "Tutorials") for n in range(4)]
    draft = make_post("draft.md", "Baking", "Baking", "Tutorials", status="draft")
    reports = get_reports([*make_labeled_posts(), *posts, draft])
    assert (reports["Tutorials"].post_count, reports["Baking"].post_count) == (4, 16)


def test_build_category_reports_does_not_score_a_catch_all_or_a_one_post_category():
    posts = [make_post(f"{n}.md", "Baking", "Misc", "Baking", f"Rare {n}") for n in range(2)]
    reports = get_reports([*make_labeled_posts(), *posts])
    assert (reports["Misc"].post_count, reports["Misc"].is_catch_all) == (2, True)
    assert reports["Misc"].recall is reports["Rare 0"].recall is None


def test_build_category_reports_separates_names_that_share_a_slug():
    topics = {"C": "Baking", "C++": "Python", "c++": "Python"}
    posts = [make_post(f"{c}{n}.md", topics[c], c) for c in topics for n in range(5)]
    counts = {name: report.post_count for name, report in get_reports(posts).items()}
    assert counts == {"C++": 10, "C": 5}


def test_build_category_reports_lists_a_tree_with_unstated_parents():
    posts = [
        *make_nested_posts("Baking", ["Food/Bread"], 6),
        *make_nested_posts("Pottery", ["Food/Ware/Pots"], 4),
        *make_nested_posts("Baking", ["Food/Bread", "food/Ware/Pots"], 1),
        *make_nested_posts("Python", ["Python"], 8),
    ]
    rows = [
        (report.name, report.parent, report.depth, report.post_count, report.total_post_count)
        for report in make_audit(posts).categories
    ]
    assert rows == [
        ("Food", None, 0, 0, 11),
        ("Food/Bread", "Food", 1, 7, 7),
        ("Food/Ware", "Food", 1, 0, 5),
        ("Food/Ware/Pots", "Food/Ware", 2, 5, 5),
        ("Python", None, 0, 8, 8),
    ]


def test_build_category_reports_keeps_a_slash_where_the_generator_does_not_nest():
    reports = get_reports([make_post(f"{n}.md", "Python", "CI/CD") for n in range(3)])
    assert [(report.name, report.depth) for report in reports.values()] == [("CI/CD", 0)]
