import pytest

from pelican_nbcategory.headers.completion import find_completion_slot
from pelican_nbcategory.headers.text_edits import FieldChange, apply_edits

TEMPLATES = {
    "yaml": ("md", "---\ntitle: T\n{}\ndate: 2024-01-01\n---\ntags: body\n"),
    "toml": ("md", '+++\ntitle = "T"\n{}\ndraft = true\n+++\n'),
    "json": ("md", '{{\n "title": "T",\n {},\n "draft": true\n}}\n'),
    "hexo": ("md", "title: T\n{}\n---\n"),
    "markdown": ("md", "Title: T\n{}\nDate: 2024-01-01\n\nTags: body\n"),
    "rst": ("rst", "T\n===\n\n{}\n:date: 2024-01-01\n"),
    "html": ("html", "<head>\n{}\n</head>"),
}


def complete(syntax, line, name, separator="", parses_yaml=True):
    """Return `line` with `name` completed at its "|", or None if nothing is offered."""
    extension, template = TEMPLATES[syntax]
    text = template.format(line)
    offset, text = text.index("|"), text.replace("|", "")
    field = FieldChange("tags", (), (), separator, as_list=parses_yaml)
    slot = find_completion_slot(text, extension, field, offset)
    if not slot or not (edits := slot.format_edits(name, parses_yaml=parses_yaml)):
        return None
    assert edits[0].start <= offset <= edits[0].end
    prefix, suffix = template.format("\0").split("\0")
    return apply_edits(text, edits).removeprefix(prefix).removesuffix(suffix)


@pytest.mark.parametrize(
    ("syntax", "line", "name", "expected"),
    [
        ("yaml", "tags:|", "Baking", "tags: [Baking]"),
        ("yaml", "tags: |", "no", 'tags: ["no"]'),
        ("yaml", "tags: Ba|k # why", "Baking", "tags: Baking # why"),
        ("yaml", "tags: Home |", "Home Baking", "tags: Home Baking"),
        ("yaml", "tags: [a, B|]", "Food, drink", 'tags: [a, "Food, drink"]'),
        ("yaml", "tags: [a, |", "b", "tags: [a, b"),
        ("yaml", "tags: [|, a]", "b", "tags: [b, a]"),
        ("yaml", "tags: ['I|', a]", "It's", "tags: ['It''s', a]"),
        ("yaml", 'tags: ["B|, "a"]', "Baking", 'tags: ["Baking", "a"]'),
        ("yaml", "tags: [\n  a, # why\n  |\n]", "b", "tags: [\n  a, # why\n  b\n]"),
        ("yaml", "tags:\n  - a\n  -|", "x: y", 'tags:\n  - a\n  - "x: y"'),
        ("yaml", "tags:\n- B|\n- a", "Baking", "tags:\n- Baking\n- a"),
        ("hexo", "tags:\n- [a, B|]", "Baking", "tags:\n- [a, Baking]"),
        ("toml", "tags = |", "Baking", 'tags = ["Baking"]'),
        ("toml", 'tags = ["a", B|]', 'B"', 'tags = ["a", "B\\""]'),
        ("toml", "tags = ['I|']", "It's", 'tags = ["It\'s"]'),
        ("toml", 'tags = "B|"', "Baking", 'tags = "Baking"'),
        ("json", '"tags": ["a", "|"]', "語", '"tags": ["a", "語"]'),
        ("json", '"tags": [|]', "b", '"tags": ["b"]'),
    ],
)
def test_format_edits_front_matter(syntax, line, name, expected):
    assert complete(syntax, line, name) == expected


@pytest.mark.parametrize(
    ("line", "name", "expected"),
    [
        ("tags: a B|", "Baking", "tags: a Baking"),
        ("tags: a |", "Baking", "tags: a Baking"),
        ('tags: "a |"', "Baking", 'tags: "a Baking"'),
        ("tags: a H| c", "Home Baking", "tags: [a, Home Baking, c]"),
        ('tags: "H| c"', "Home Baking", "tags: [Home Baking, c]"),
        ("tags: [a, H|]", "Home Baking", "tags: [a, Home Baking]"),
    ],
)
def test_format_edits_space_separated(line, name, expected):
    assert complete("yaml", line, name, " ") == expected


@pytest.mark.parametrize(
    ("syntax", "line", "name", "expected"),
    [
        ("markdown", "Tags:|", "no", "Tags: no"),
        ("markdown", "Tags: a, B|, c", "Baking", "Tags: a, Baking, c"),
        ("markdown", "Tags: a, |", "Food, drink", "Tags: a; Food, drink"),
        ("markdown", "Tags: F|", "Food, drink", "Tags: Food, drink;"),
        ("markdown", "Tags: a; |", "Food, drink", "Tags: a; Food, drink"),
        ("markdown", "Tags: [a, |]", "b", "Tags: [a, b]"),
        ("markdown", "Tags: [a, |]", "Food, drink", None),
        ("yaml", "tags: |", "no", "tags: no"),
        ("rst", ":tags: a,\n   B|", "Baking", ":tags: a,\n   Baking"),
        ("html", '<meta name="tags" content="|">', "R&D", '<meta name="tags" content="R&amp;D">'),
    ],
)
def test_format_edits_pelican_builtin_readers(syntax, line, name, expected):
    assert complete(syntax, line, name, ",", parses_yaml=False) == expected


@pytest.mark.parametrize(
    ("syntax", "line"),
    [
        ("yaml", "ta|gs: a"),
        ("yaml", "tags: [a] |"),
        ("yaml", "tags: a # wh|y"),
        ("yaml", "tags: [a, # why, |\n]"),
        ("yaml", "tags:|\n- a"),
        ("yaml", "tags: a\nsummary: |"),
        ("toml", 'tags = ["a" |]'),
        ("markdown", "Tags: a\n\nTags: |"),
    ],
)
def test_find_completion_slot_outside_an_item(syntax, line):
    assert complete(syntax, line, "Baking") is None
