"""The audit page, in a real browser."""

import os
import re
import shlex
from datetime import date

import pytest
from axe_playwright_python.sync_playwright import Axe
from blog import INJECTION_TEXT, run_process
from in_memory import make_audit, make_labeled_posts, make_post
from in_process import create_hugo_site, run_command
from playwright.sync_api import expect

from pelican_nbcategory.reporting import html
from pelican_nbcategory.reporting.commands import CommandFormatter

VISIBLE_ROWS = "#posts tbody tr:visible"


@pytest.fixture
def audit_page(untidy_blog):
    run_command(untidy_blog, "audit")
    return (untidy_blog.root / ".nbcategory/audit.html").as_uri()


def render_page(posts, directory):
    commands = CommandFormatter(directory / "content", directory)
    (file := directory / "audit.html").write_text(
        html.render_private_page(make_audit(posts), commands), "utf-8"
    )
    return file.as_uri()


def get_column_texts(page, number):
    return page.locator(f"{VISIBLE_ROWS} td:nth-child({number})").all_inner_texts()


def test_page_is_complete_without_script(open_page, audit_page):
    page = open_page(audit_page, java_script_enabled=False)
    assert page.inner_text("h1") == "14 posts need a look."
    text = page.inner_text("main")
    for expected in (
        "nbcategory apply content/wrong.md --category Baking",
        "Fits none of your categories",
        "adds a Category-Confirmed line",
        "Balanced accuracy",
        "Small categories",
        "cannot be judged",
        "Pelican finds no title",
        str(date.today().year),
    ):
        assert expected in text
    assert page.locator("#posts tbody tr").count() == 47
    assert page.locator("button:visible, input:visible").count() == 0


def test_page_orders_safe_then_grouped_then_undecided_posts(open_page, audit_page):
    page = open_page(audit_page)
    assert page.locator("#unfiled h2").all_inner_texts() == [
        "4 posts are safe to file",
        "1 possible category",
        "1 post is left to decide",
        "Drafts",
    ]
    assert page.inner_text("#safe code") == "nbcategory apply --all"
    assert page.inner_text("#groups .command code") == "nbcategory discover --accept Ceramics"
    assert page.locator("#undecided .card code").all_inner_texts() == [
        "nbcategory keep content/odd.md"
    ]


def test_headline_counts_catch_all_posts(open_page, tmp_path):
    page = open_page(
        render_page(
            [*make_labeled_posts(), *(make_post(f"{n}", "Baking", "misc") for n in range(20))],
            tmp_path,
        )
    )
    assert page.inner_text("h1") == "20 posts are still to be filed."
    assert "Nothing to file" not in page.inner_text("main")


@pytest.mark.skipif(os.name == "nt", reason="commands are quoted for PowerShell there")
def test_commands_work_from_any_directory(open_page, audit_page, untidy_blog, tmp_path):
    page = open_page(audit_page)
    script = page.locator(".where code").first.inner_text(), page.inner_text(".mismatch code")
    run_process(["sh", "-ec", "\n".join(script)], tmp_path)
    assert untidy_blog.audit_posts()["wrong.md"]["category"] == "Baking"


def test_counts_match_build_log_and_filters(open_page, untidy_blog):
    log = untidy_blog.build().stdout
    page = open_page((untidy_blog.root / ".nbcategory/audit.html").as_uri())
    assert "45 posts: 1 probably misfiled, 1 misspelt, 12 with no category; 1 in a catch" in log
    assert "45 posts and 1 draft" in page.inner_text(".site")
    assert "12 with no category" in page.locator(".tiles a").all_text_contents()
    for option in page.locator("#show option").all_inner_texts()[1:]:
        page.select_option("#show", label=option)
        assert re.findall(r"\d+", option) == re.findall(r"\d+", page.inner_text("#found"))[-1:]
    assert page.locator("#doubts, #show option[value=doubt]").count() == 0


def test_cards_omit_typo_evidence_and_offer_keep_first_for_doubts(open_page, tmp_path):
    small_class_posts = [
        make_post(f"small_class_posts{n}.md", topic, "Tours")
        for n, topic in enumerate(["Baking", "Birds"])
    ]
    page = open_page(
        render_page(
            [*make_labeled_posts(), *small_class_posts, make_post("slip.md", "Baking", "Pyhton")],
            tmp_path,
        )
    )
    assert "Baking" not in page.inner_text(".card.misspelt")
    assert page.locator(".card.doubt .command span").first.text_content() == "Keep it"
    assert re.search(
        r"\d+% likely to be misfiled", page.locator(".card.doubt").first.text_content()
    )


@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("width", [360, 1280])
def test_page_passes_axe_and_fits_viewport(open_page, audit_page, scheme, width):
    page = open_page(
        audit_page, color_scheme=scheme, viewport={"width": width, "height": 800}, bypass_csp=True
    )
    page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
    violations = Axe().run(page).response["violations"]
    assert [(v["id"], v["nodes"][0]["html"]) for v in violations] == []
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_narrow_viewport_keeps_columns_and_row_headers_visible(open_page, tmp_path):
    topics = ("Baking", "Python", "Cycling", "Birds")
    posts = [make_post(f"{n}.md", topics[n % 4], f"{topics[n % 4]} {n % 24}") for n in range(96)]
    page = open_page(render_page(posts, tmp_path), viewport={"width": 375, "height": 700})
    cells = page.locator(f"{VISIBLE_ROWS} td:visible").all()[:12]
    assert max(cell.evaluate("cell => cell.getBoundingClientRect().right") for cell in cells) <= 375
    page.eval_on_selector(".scroll", "map => map.scrollTo(9999, 0)")
    assert page.eval_on_selector(".scroll", "map => map.scrollLeft") > 0
    row_header = page.locator(".heat tbody th").first.bounding_box()
    assert row_header["x"] >= 0
    for link in page.locator(".heat a").all()[::5]:
        link.focus()
        assert link.bounding_box()["x"] >= row_header["x"] + row_header["width"]


def test_post_table_searches_and_sorts(open_page, audit_page):
    page = open_page(audit_page)
    page.keyboard.press("Tab")
    page.keyboard.type("CREME")
    assert page.locator(VISIBLE_ROWS).count() == 1
    page.fill("#search", "misspelt")
    assert page.locator(VISIBLE_ROWS).count() == 0
    page.click("#clear")
    page.click("#posts th:has-text('Filed under') button")
    page.click("#posts th:has-text('Filed under') button")
    assert get_column_texts(page, 3)[0] == "Python"
    page.click("#posts th:has-text('Verdict') button")
    assert get_column_texts(page, 2)[:4] == [
        "Probably misfiled",
        "Misspelt",
        "Unreadable",
        "No category",
    ]
    page.click("#posts th:has-text('Suspicion') button")
    assert "Wrongly filed" in get_column_texts(page, 1)[0]


def test_post_table_filters_survive_navigation(open_page, audit_page):
    page = open_page(audit_page)
    page.select_option("#category", "Python")
    page.select_option("#show", "ok")
    page.goto("about:blank")
    for navigate in (page.go_back, page.reload):
        navigate()
        expect(page.locator(VISIBLE_ROWS)).to_have_count(9)
        assert (page.input_value("#category"), page.input_value("#show")) == ("Python", "ok")


def test_heat_map_cell_filters_post_table(open_page, audit_page):
    page = open_page(audit_page)
    page.click("#left-out summary")
    link = page.get_by_role("link", name="1 filed under Python and read like Baking")
    link.focus()
    top = link.bounding_box()["y"]
    link.press("Enter")
    assert [("Wrongly filed" in text) for text in get_column_texts(page, 1)] == [True]
    page.go_back()
    expect(page.locator(VISIBLE_ROWS)).to_have_count(25)
    expect(link).to_be_focused()
    assert link.bounding_box()["y"] == pytest.approx(top, abs=2)
    page.fill("#search", "creme")
    page.go_back()
    expect(link).to_be_in_viewport()
    page.reload()
    assert page.locator("#left-out details").first.get_attribute("open") is None


def test_page_reports_that_it_is_outdated_after_edit(open_page, audit_page, untidy_blog):
    page = open_page(audit_page)
    expect(page.locator("#outdated")).to_be_hidden()
    run_command(untidy_blog, "keep", "content/wrong.md")
    page.reload()
    expect(page.locator("#outdated")).to_be_in_viewport()
    run_command(untidy_blog, *shlex.split(page.inner_text("#outdated code"))[1:])
    page.reload()
    expect(page.locator("#outdated")).to_be_hidden()
    assert page.locator(".card.mismatch").count() == 0


def test_page_shows_category_tree_and_filters_by_any_category(open_page, tmp_path):
    site = create_hugo_site(tmp_path, a="Food/Bread", b="Travel, Food/Soup", c="Travel", d="Food")
    run_command(site, "audit")
    page = open_page((site.root / ".nbcategory/audit.html").as_uri())
    rows = page.locator(".category-metrics tbody tr")
    assert [text.split()[:2] for text in rows.all_inner_texts()] == [
        ["Food", "3"],
        ["Food/Bread", "1"],
        ["Food/Soup", "1"],
        ["Travel", "2"],
    ]
    rows.first.get_by_role("link").click()
    assert get_column_texts(page, 3) == ["Food/Bread", "Travel, Food/Soup", "Food"]


def test_heat_map_shade_increases_with_count(open_page, tmp_path):
    confusion_counts = {("Baking", "Python"): 7, ("Cycling", "Birds"): 2}
    wrong = [
        make_post(f"{a}{b}{n}", a, b)
        for (a, b), size in confusion_counts.items()
        for n in range(size)
    ]
    page = open_page(
        render_page(
            [*make_labeled_posts({"Baking": 60, "Python": 60, "Cycling": 30, "Birds": 5}), *wrong],
            tmp_path,
        )
    )
    assert page.locator(".pairs li").all_inner_texts() == [
        "7 posts in Python read like Baking",
        "2 posts in Birds read like Cycling",
    ]
    shade = {
        td.inner_text(): td.get_attribute("class") for td in page.locator("td[class^=shade]").all()
    }
    assert shade["7"] > shade["2"]
    assert "7 mistaken" in page.inner_text(".legend")


def test_post_table_shows_more_rows_and_prints_all(open_page, audit_page):
    page = open_page(audit_page)
    page.emulate_media(media="print")
    assert page.locator(VISIBLE_ROWS).count() == 47
    page.emulate_media(media="screen")
    page.press("#more", "Enter")
    expect(page.locator(VISIBLE_ROWS).nth(25)).to_be_focused()


def test_post_table_has_commands_beyond_card_limit(open_page, tmp_path):
    wrong = [make_post(f"wrong{number}.md", "Baking", "Python") for number in range(90)]
    page = open_page(
        render_page(make_labeled_posts({"Baking": 1500, "Python": 1500}) + wrong, tmp_path)
    )
    assert page.locator(".card.mismatch").count() == 80
    assert page.locator(".card.mismatch .evidence").count() == 80
    page.click("#suspects .truncated a")
    assert page.inner_text("#found").endswith(" 90 posts")
    page.click(f"{VISIBLE_ROWS} summary")
    assert re.search(
        "explain .*--category Baking.*%", page.locator(VISIBLE_ROWS).first.inner_text(), re.S
    )


def test_copy_button_writes_clipboard(open_page, audit_page):
    page = open_page(audit_page, permissions=["clipboard-read", "clipboard-write"])
    page.locator(".mismatch .command button").last.click()
    page.get_by_text("Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()") == "nbcategory keep content/wrong.md"


def test_format_title_keeps_direction_and_language(open_page, audit_page):
    page = open_page(audit_page)
    assert page.eval_on_selector(".misspelt h3 bdi", "e => getComputedStyle(e).direction") == "rtl"
    assert page.get_attribute(".missing h3 bdi", "lang") == "ja"


@pytest.mark.skipif(os.name == "nt", reason="commands are quoted for PowerShell there")
def test_page_escapes_user_text(open_page, tmp_path):
    posts = [
        make_post(f"{n}.md", "Pottery", INJECTION_TEXT, title=INJECTION_TEXT) for n in range(5)
    ]
    wrong = make_post(
        f"{INJECTION_TEXT}.md", "Pottery", "Baking", title=INJECTION_TEXT, lang=INJECTION_TEXT
    )
    page = open_page(
        render_page(
            [
                *make_labeled_posts(),
                *posts,
                wrong,
                make_post("b.md", "Birds", "Baking", lang=INJECTION_TEXT),
            ],
            tmp_path,
        )
    )
    assert page.locator("img").count() == 0
    card = page.locator(".card", has=page.locator("h3", has_text="onerror")).first
    assert card.locator("h3").text_content() == INJECTION_TEXT
    words = shlex.split(card.locator("code").first.text_content())
    assert words[2:5] == [f"content/{INJECTION_TEXT}.md", "--category", INJECTION_TEXT]


def test_page_omits_metrics_for_tiny_site(open_page, tmp_path):
    page = open_page(render_page(make_labeled_posts({"Baking": 2}), tmp_path))
    assert page.inner_text("h1").startswith("Too few posts")
    assert "%" not in page.inner_text("main")


def test_page_stays_under_3_mb_with_10000_posts(open_page, tmp_path):
    topics = ("Baking", "Python", "Cycling", "Birds")
    posts = [
        make_post(
            f"a/long/path/to/the/post/{n}.md",
            topics[n % 4],
            *[f"{topics[n % 4]} {n % 100}"][: n % 7],
            title="長い題名" * 12,
        )
        for n in range(10_000)
    ]
    page = open_page(render_page(posts, tmp_path))
    assert (tmp_path / "audit.html").stat().st_size < 3_000_000
    assert page.locator(VISIBLE_ROWS).count() == 25
    truncation_notes = " ".join(page.locator(".truncated").all_text_contents())
    assert all(
        note in truncation_notes for note in ("first 30 of", "60 largest of 100", "of 10,000")
    )
