"""The workbench in a real browser."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from blog import INJECTION_TEXT, generate_text, snapshot_directory
from generator_sites import GeneratorSite
from in_process import read_terms, run_command
from playwright.sync_api import expect

from pelican_nbcategory.content.taxonomy import Taxonomy
from pelican_nbcategory.web import workbench

expect.set_options(timeout=30_000)
CATEGORY_URLS = dict.fromkeys(("ARTICLE_URL", "ARTICLE_SAVE_AS"), "{category}/{slug}.html")


@pytest.fixture
def open_view(untidy_blog, start_workbench, open_page):
    def open_view(view="", site=untidy_blog, **options):
        page = open_page(start_workbench(site).url, **options)
        if view:
            go_to_view(page, view)
        return page

    return open_view


def go_to_view(page, view):
    page.goto(f"{page.url.partition('?')[0].rpartition('/')[0]}/{view}")


def get_item(page, path):
    return page.locator(f'[data-path="{path}"]')


def click_button(parent, name):
    parent.get_by_role("button", name=name).first.click()


def click_menu_item(parent, menu_text, name):
    menu = parent.locator(".menu", has=parent.page.locator("summary", has_text=menu_text)).first
    menu.locator("summary").click()
    click_button(menu, name)


def type_name(page, text):
    page.locator("#chooser[open] input").fill(text)
    page.keyboard.press("Enter")


def answer_question(page, label):
    page.locator("#question[open]").get_by_role("button", name=label, exact=True).click()


def expect_message(page, text):
    expect(page.locator("#message")).to_contain_text(text)


def list_paths(page):
    return page.eval_on_selector_all("main .item", "items => items.map(i => i.dataset.path)")


# Review


@pytest.mark.parametrize("max_posts_for_immediate_audit", [500, 0])
def test_decision_is_saved_and_undone_once(
    open_view, untidy_blog, monkeypatch, max_posts_for_immediate_audit
):
    monkeypatch.setattr(workbench, "MAX_POSTS_FOR_IMMEDIATE_AUDIT", max_posts_for_immediate_audit)
    page = open_view()
    card = get_item(page, "wrong.md")
    expect(card.locator(".excerpt")).to_contain_text(generate_text("Baking", "wrong.md")[:40])
    click_button(get_item(page, "slip.md"), "Keep in Pyhton")
    expect_message(page, "kept in Pyhton")
    before = snapshot_directory(untidy_blog.content)
    click_button(card, "Move to Baking")
    expect(page.locator("h1")).to_have_text("13 posts need a look.")
    assert read_terms(untidy_blog)["wrong"] == "Baking"
    page.get_by_role("button", name="Undo: “Wrongly filed crème” filed under Baking").dblclick()
    expect_message(page, "Undone: “Wrongly filed")
    expect(card).to_be_visible()
    expect(page.locator("#undo")).to_be_hidden()
    assert snapshot_directory(untidy_blog.content) == before


def test_chooser_takes_match_and_questions_typo(open_view, untidy_blog):
    page = open_view("post?path=odd.md")
    click_button(page, "Choose a category")
    type_name(page, "cyc")
    expect_message(page, "filed under Cycling")
    click_button(page, "Choose a category")
    type_name(page, "Bakign")
    answer_question(page, "Use Baking")
    expect_message(page, "filed under Baking")
    click_button(page, "Choose a category")
    page.locator("#chooser[open] input").fill("Bird")
    page.keyboard.press("ArrowDown")
    expect(page.get_by_role("option", selected=True).last).to_have_text("Create “Bird”")


def test_enter_during_composition_submits_nothing(open_view, untidy_blog):
    page = open_view("post?path=odd.md")
    devtools = page.context.new_cdp_session(page)

    def compose_and_commit(draft, text):
        selection = {"selectionStart": len(draft), "selectionEnd": len(draft)}
        devtools.send("Input.imeSetComposition", {"text": draft} | selection)
        key = {"key": "Enter", "code": "Enter", "windowsVirtualKeyCode": 229}
        devtools.send("Input.dispatchKeyEvent", {"type": "rawKeyDown"} | key)
        devtools.send("Input.insertText", {"text": text})
        # Safari's order: keydown follows compositionend, and has only the key code.
        devtools.send("Input.dispatchKeyEvent", {"type": "rawKeyDown"} | key)

    click_button(page, "Choose a category")
    expect(page.locator("#chooser-input")).to_be_focused()
    compose_and_commit("じてんしゃ", "自転車")
    expect(page.locator("#chooser[open] input")).to_have_value("自転車")
    page.keyboard.press("Enter")
    expect_message(page, "filed under 自転車.")
    go_to_view(page, "posts")
    page.keyboard.press("/")
    compose_and_commit("はなし", "話")
    expect(page.locator("#result-count")).to_have_text("1 post with “話”")
    expect(page.locator("#search")).to_be_focused()


def test_safe_batch_omits_unticked_and_releases_focus(open_view, untidy_blog):
    page = open_view("review?queue=safe")
    get_item(page, "loaf1.md").get_by_role("checkbox").uncheck()
    page.get_by_role("button", name="File 2 posts").press("Enter")
    expect(page.locator("#question[open] .preview li")).to_have_count(2)
    page.keyboard.press("Enter")
    expect_message(page, "2 posts filed under Baking")
    assert page.evaluate("document.activeElement.localName") == "article"
    assert list_paths(page) == ["script.md"]
    categories = read_terms(untidy_blog)
    assert [categories[stem] == "Baking" for stem in ("loaf0", "loaf1")] == [True, False]


def test_group_member_that_is_unticked_stays_undecided(open_view, untidy_blog):
    page = open_view("review?queue=groups")
    click_menu_item(get_item(page, "pot7.md"), "Decide", "Keep unfiled")
    expect_message(page, "kept with no category")
    expect(page.locator(".group li:focus")).to_have_count(1)
    get_item(page, "pot0.md").get_by_role("checkbox").uncheck()
    page.locator(".group-name").fill("Pots")
    get_item(page, "pot1.md").locator("a.title").click()
    page.click("#back-to-list")
    expect(get_item(page, "pot0.md").get_by_role("checkbox")).not_to_be_checked()
    page.press(".group-name", "Enter")
    answer_question(page, "Change 6 posts")
    expect_message(page, "6 posts filed under Pots")
    for section, is_listed in (("safe", False), ("groups", False), ("undecided", True)):
        go_to_view(page, f"review?queue={section}")
        assert ("pot0.md" in list_paths(page)) is is_listed
    expect(get_item(page, "pot0.md").get_by_role("button", name="File under Pots")).to_be_visible()


def test_next_card_takes_position_and_focus(open_view, untidy_blog):
    for n in range(12):
        untidy_blog.write_post(f"odd{n}.md", "Birds", title=f"t{n}", body=f"no{n} like{n} it{n}")
    page = open_view("review?queue=undecided", viewport={"width": 1000, "height": 600})
    decided, following = (get_item(page, path) for path in list_paths(page)[5:7])
    decided.evaluate("card => card.scrollIntoView({block: 'center'})")
    top = decided.bounding_box()["y"]
    decided.get_by_role("button", name="Keep unfiled").press("Enter")
    expect_message(page, "kept with no category")
    assert following.bounding_box()["y"] == pytest.approx(top, abs=2)
    expect(following.locator(".actions button").first).to_be_focused()
    for _ in range(12):
        page.keyboard.press("Tab")
        box = page.locator(":focus").bounding_box()
        assert box["y"] + box["height"] <= page.locator("#outcome").bounding_box()["y"]


@pytest.mark.parametrize(
    ("answer", "directories"),
    [
        ("Keep the old URL", ["python"]),
        ("Move with no redirect", ["baking"]),
        ("Move and redirect", ["baking", "python"]),
    ],
)
def test_url_change_asks_for_policy(open_view, untidy_blog, answer, directories):
    untidy_blog.configure(**CATEGORY_URLS)
    page = open_view()
    click_button(get_item(page, "wrong.md"), "Move to Baking")
    expect(page.locator("#question")).to_contain_text("python/wrongly-filed-creme.html → baking/")
    assert read_terms(untidy_blog)["wrong"] == "Python"
    answer_question(page, answer)
    expect_message(page, "filed under Baking")
    untidy_blog.build()
    files = (untidy_blog.root / "output").glob("*/wrongly-filed-creme.html")
    assert sorted(file.parent.name for file in files) == directories


def test_remembered_url_policy_is_visible_and_revocable(open_view, untidy_blog):
    untidy_blog.configure(**CATEGORY_URLS)
    page = open_view("posts?category=Birds")
    get_item(page, "birds0.md").get_by_role("checkbox").check()
    for final_answer, policy in (("Cancel", ""), ("Change 1 post", "keep")):
        click_menu_item(page.locator("#selection"), "Categories", "File under")
        type_name(page, "Cycling")
        page.get_by_label("Do the same from now on").check()
        answer_question(page, "Keep the old URL")
        answer_question(page, final_answer)
        expect(page.locator("body.busy")).to_have_count(0)
        page.reload()
        expect(page.locator("#url-policy")).to_have_value(policy)
    with page.expect_response(re.compile("url-policy")):
        page.select_option("#url-policy", "")
    go_to_view(page, "review")
    click_button(get_item(page, "wrong.md"), "Move to Baking")
    expect(page.locator("#question[open] h2")).to_have_text("This would change 1 URL.")


def test_external_edit_appears_on_window_focus(open_view, untidy_blog):
    page = open_view()
    untidy_blog.write_post("wrong.md", "Baking", "Baking")
    page.evaluate("dispatchEvent(new Event('focus'))")
    expect_message(page, "edited elsewhere")
    expect(get_item(page, "wrong.md")).to_have_count(0)


def test_stopped_server_is_reported(untidy_blog, start_workbench, open_page):
    server = start_workbench(untidy_blog)
    page = open_page(server.url)
    server.stop()
    click_button(get_item(page, "wrong.md"), "Move to Baking")
    expect_message(page, "nbcategory has stopped")


# Posts and the reader


def test_filters_are_kept_in_url_and_back_restores_position(open_view, untidy_blog):
    untidy_blog.write_post("old.md", "Birds", "Birds", "Seen: a Hoopoe.", date="2019-05-06")
    page = open_view("posts", viewport={"width": 1000, "height": 600})
    page.fill("#search", "hoopoe")
    expect(page.locator("tbody mark")).to_have_text("Hoopoe")
    page.fill("#search", "")
    page.select_option("[name=category]", "Birds")
    page.get_by_label("From", exact=True).fill("2020-01-01")
    expect(page.locator("#result-count")).to_have_text("3 posts")
    page.reload()
    assert sorted(list_paths(page)) == ["birds0.md", "birds1.md", "birds2.md"]
    page.click("text=Clear the filters")
    page.click("th >> text=Title")
    link = page.locator("tbody a.title").nth(30)
    link.scroll_into_view_if_needed()
    top = link.bounding_box()["y"]
    link.click()
    expect(page.locator(".reader-bar")).to_contain_text("31 of 48")
    page.go_back()
    expect(link).to_be_focused()
    assert link.bounding_box()["y"] == pytest.approx(top, abs=2)


def test_reader_edits_terms_and_steps_by_keyboard(open_view, untidy_blog):
    page = open_view("posts?tag=Ceramics")
    paths = list_paths(page)
    page.click("tbody a.title")
    expect(page.locator(".post-text")).to_have_text(generate_text("Pottery", paths[0]))
    expect(page.locator(".panel .similar li")).to_have_count(5)
    click_button(page, "Add tags")
    type_name(page, "kiln, wet clay")
    expect(page.locator("[data-key=tags] .chip")).to_have_count(3)
    click_button(page, "Remove the tag Ceramics")
    expect(page.locator("[data-key=tags] .chip")).to_have_count(2)
    assert read_terms(untidy_blog, Taxonomy.TAG)[paths[0][:-3]] == "kiln, wet clay"
    for key, path in (("j", paths[1]), ("j", paths[2]), ("k", paths[1])):
        page.keyboard.press(key)
        page.wait_for_url(re.compile(path))
    page.keyboard.press("u")
    expect(get_item(page, paths[1]).locator("a.title")).to_be_focused()


def test_user_text_is_inert(open_view, untidy_blog):
    text = INJECTION_TEXT.replace("<", "&lt;")
    body = f"""{text}\n\n    code  block\n\n<script>alert(1)</script>
<img src="http://127.0.0.1:1/a.png" alt="A wren" onerror="alert(1)"><iframe src="/"></iframe>
<a href="javascript:alert(1)">link</a><button data-decision='{{}}'>x</button>
<style>body {{ display: none }}</style>\n\n{"word " * 2000}The end."""
    untidy_blog.write_post("""'a' "b" <i>&#.md""", "Birds", body=body, title=text, slug="a")
    page = open_view("posts?text=onerror")
    page.click("tbody a.title")
    post_text = page.locator(".post-text")
    expect(post_text).to_contain_text(re.compile("Image: A wren.*The end.", re.S))
    assert post_text.locator("pre").inner_text().strip() == "code  block"
    assert post_text.locator("img, iframe, script, style, button, [href]").count() == 0
    click_button(page, "Choose a category")
    type_name(page, INJECTION_TEXT)
    expect_message(page, f"“{INJECTION_TEXT}” filed under {INJECTION_TEXT}")
    for view in ("posts", "categories", "history", "accuracy"):
        go_to_view(page, view)
        expect(page.locator("main")).to_contain_text(INJECTION_TEXT)
        assert page.locator("img").count() == 0


def test_selection_is_previewed_and_skips_deleted_post(open_view, untidy_blog):
    page = open_view("posts?category=Cycling")
    click_button(page, "Select all 6")
    get_item(page, "cycling0.md").get_by_role("checkbox").uncheck()
    (untidy_blog.content / "cycling1.md").unlink()
    click_menu_item(page.locator("#selection"), "Tags", "Add")
    type_name(page, "road")
    expect(page.locator("#question[open] ins")).to_have_count(4)
    assert "road" not in read_terms(untidy_blog, Taxonomy.TAG).values()
    answer_question(page, "Change 4 posts")
    expect(page.locator("#notes")).to_contain_text("No longer on the site: cycling1.md")
    expect(page.locator("#selection")).to_be_hidden()
    page.check(".select-page")
    click_menu_item(page.locator("#selection"), "Tags", "Replace")
    type_name(page, "r")
    expect(page.locator("#chooser-title")).to_have_text("Replace road with")
    type_name(page, "tour")
    answer_question(page, "Change 4 posts")
    expect(page.locator("tbody .chip", has_text="tour")).to_have_count(4)
    get_item(page, "cycling2.md").get_by_role("checkbox").check()
    click_menu_item(page.locator("#selection"), "Tags", "Remove")
    type_name(page, "t")
    answer_question(page, "Change 1 post")
    expect(page.locator("tbody .chip", has_text="tour")).to_have_count(3)


# Terms and history


def test_duplicates_are_merged_at_once_and_undone_in_history(open_view, untidy_blog):
    for stem, tags in (("a", "Ceramic, sour dough"), ("b", "sourdough"), ("c", "sourdough")):
        untidy_blog.write_post(f"{stem}.md", "Baking", "Baking", tags=tags)
    before = snapshot_directory(untidy_blog.content)
    run_command(untidy_blog, "keep", "content/odd.md")
    page = open_view("tags?tab=tips")
    click_button(page, "Merge all certain duplicates")
    answer_question(page, "Change 1 post")
    expect(page.locator(".empty")).to_have_text("No tag has a duplicate.")
    page.get_by_role("link", name="History").click()
    expect(page.locator(".diff ins")).to_have_text("+Tags: Ceramics, sourdough")
    for title in ("Merge duplicate tags", page.locator(".history h2").last.inner_text()):
        page.get_by_role("button", name=f"Undo: {title}").dblclick()
        expect(page.locator("#question[open] h2")).to_have_text(f"Undo “{title}”?")
        answer_question(page, "Undo")
        expect_message(page, f"Undone: {title}")
    assert snapshot_directory(untidy_blog.content) == before


@pytest.mark.generator
@pytest.mark.parametrize("generator", ["Hugo", "Jekyll"])
def test_terms_are_split_converted_and_removed(open_view, tmp_path, generator):
    site = GeneratorSite(tmp_path / generator)
    if generator == "Hugo":
        site.write_file("hugo.toml", 'baseURL = "https://example.org/"\n')
        site.write_posts("content/posts/{}.md")
    else:
        site.write_file("_config.yml", "permalink: /:title/\n")
        site.write_posts("_posts/2024-01-01-{}.md")
    page = open_view("categories", site)
    for key, action, names, answer in (
        ("birds", "Split", "Nature, Wildlife", "Change 3 posts"),
        ("cycling", "Rename or merge", "nat", "Change 6 posts"),
        ("wildlife", "Turn into a tag", None, "Change 3 posts"),
        ("python", "Remove from all posts", None, "Change 9 posts"),
    ):
        click_menu_item(page.locator(f"tr[data-key={key}]"), "Edit", action)
        if names:
            type_name(page, names)
        answer_question(page, answer)
        expect(page.locator(f"tr[data-key={key}]")).to_have_count(0)
    posts = site.build_hugo() if generator == "Hugo" else site.build_jekyll()
    terms = {
        re.search("([a-z]+)0.md", path)[1]: re.findall(
            "(?i)baking|nature|wildlife|birds|cycling|python",
            f"{post['categories']} {post['tags']}",
        )
        for path, post in posts.items()
        if re.search("[a-z]0.md", path)
    }
    assert {stem: " ".join(names).lower() for stem, names in terms.items()} == {
        "baking": "baking",
        "python": "",
        "cycling": "nature",
        "birds": "nature wildlife",
    }
    go_to_view(page, "posts?tag=wildlife")
    page.click("tbody a.title")
    expect(page.locator(".post-text p")).to_contain_text(re.compile("wren|nest|heron"))


@pytest.mark.parametrize(("scheme", "width"), [("light", 1280), ("dark", 375)])
def test_views_pass_axe_and_fit_viewport(open_view, untidy_blog, scheme, width):
    untidy_blog.write_post("twin.md", "Baking", "Baking", tags="Ceramic")
    run_command(untidy_blog, "keep", "content/odd.md")
    page = open_view(color_scheme=scheme, viewport={"width": width, "height": 800}, bypass_csp=True)

    failures = []

    def check_page():
        violations = Axe().run(page).response["violations"]
        failures.extend((page.url, v["id"], v["nodes"][0]["html"]) for v in violations)
        if page.evaluate("document.documentElement.scrollWidth") > width:
            failures.append((page.url, "overflow"))

    for view in (
        *("review?queue=groups", "post?path=wrong.md", "categories", "categories?tab=tips"),
        *("tags?tab=tips", "history", "accuracy", "posts?text=wren", "review"),
    ):
        go_to_view(page, view)
        check_page()
    get_item(page, "wrong.md").get_by_role("checkbox").check()
    check_page()
    click_menu_item(page.locator("#selection"), "Categories", "File under")
    page.locator("#chooser[open] input").fill("b")
    check_page()
    page.keyboard.press("Enter")
    expect(page.locator("#question")).to_be_visible()
    check_page()
    page.keyboard.press("Enter")
    expect_message(page, "Saved")
    check_page()
    assert failures == []
