"""Header edits, verified with a real parser of each format."""

import json
import random
import subprocess
import sys
import tomllib
from html.parser import HTMLParser

import pytest
import yaml
from docutils import nodes
from docutils.core import publish_doctree
from markdown import Markdown

from pelican_nbcategory import headers
from pelican_nbcategory.headers.text_edits import FieldChange

ALPHABET = [*"aZ9 é語😀:#*_`'\"\\<>&[]{}|,-.%!@~=?", "no", "null", "1.0", ": ", " #", "&amp;"]
BODY = "tags: not these\n"


def parse_yaml(text):
    return yaml.safe_load(text.split("---\n")[1])


def parse_toml(text):
    return tomllib.loads(text.split("+++\n")[1])


def parse_json(text):
    return json.JSONDecoder().raw_decode(text)[0]


def parse_markdown(text):
    reader = Markdown(extensions=["meta"])
    reader.convert(text)
    return {key: " ".join(lines) for key, lines in reader.Meta.items()}


def parse_rst(text):
    tree = publish_doctree(text, settings_overrides={"report_level": 5, "halt_level": 5})
    return {f[0].astext(): f[1].astext().replace("\n", " ") for f in tree.findall(nodes.field)}


def parse_html(text):
    fields, parser = {}, HTMLParser()
    parser.handle_starttag = lambda _, a: a and fields.update({dict(a)["name"]: dict(a)["content"]})
    parser.feed(text)
    return fields


def split_names(value, separator):
    if isinstance(value, list) or not value:
        return tuple(value or ())
    parts = value.split(";" if ";" in value else ",") if separator == "," else value.split()
    return tuple(filter(None, map(str.strip, parts)))


YAML = "---\ntitle: 'T' # one\n{}summary: |+\n  S\n\n---\n" + BODY
TOML = '+++\ntitle = """T\ntags = 1""" # one\n{}date = 2024-01-01 10:00:00\n[p]\ntags = 2\n+++\n'
JSON = '{{\n  "title": "T", {}\n  "p": {{"tags": [1]}}\n}}\n' + BODY
MARKDOWN = "Title: T\n{}Summary: S\n    more\n\n" + BODY
RST = "T\n===\n\n:slug: t\n{}:summary: S\n   more\n\nText\n"
HTML = '<html>\n<head>\n  <meta name="slug" content="t">\n{}</head>\n<body>x</body></html>'
FORMATS = {
    (parse_yaml, "adoc", " ", YAML): [
        "tags: [aa, 'bb', \"cc\"] # two\n",
        "tags: &t [ aa,bb , cc, ]\n",
        "tags: [\n  aa, # two\n  bb,\n  cc # three\n  ]\n",
        "tags:\n- aa\n- 'bb' # two\n\n# three\n- cc\n",
        "tags: # two\n    -   aa\n    - &b bb\n    - >-\n      cc\n",
        "tags: aa bb\n  cc # two\n",
        "tags: 'aa bb cc'\n",
        "tags: aa\n",
        "tags: # two\n",
        "tags: ~\n",
        "tags: []\n",
    ],
    (parse_toml, "md", " ", TOML): [
        "tags = ['aa', \"bb\", '''cc'''] # two\n",
        '"tags"=[\n  "aa", # two\n  "bb",\n  "cc", # three\n]\n',
        'tags = [\n\t"aa",\n\t"bb"\n]\n',
        'tags = "aa"\n',
        "tags = []\n",
    ],
    (parse_json, "html", " ", JSON): [
        '"tags":["aa","bb","cc"],',
        '"tags": [\n    "aa",\n    "bb"\n  ],',
        '"tags": null,',
    ],
    (parse_markdown, "md", ",", MARKDOWN): [
        "TAGS:  aa,bb,cc \n",
        "Tags: aa; bb; cc\n",
        "Tags: aa, bb,\n    cc\n",
        "Tags:\n",
    ],
    (parse_rst, "rst", ",", RST): [":tags: aa, bb,\n   cc\n", ":tags:\n   aa, bb\n", ":tags:\n"],
    (parse_html, "html", ",", HTML): [
        "  <meta content='aa, b&amp;b, cc' name='tags'>\n",
        "  <meta name=tags content=aa>\n",
    ],
}
CASES = [
    pytest.param(
        parse, extension, separator, template.format(line), id=f"{parse.__name__}-{number}"
    )
    for (parse, extension, separator, template), lines in FORMATS.items()
    for number, line in enumerate([*lines, ""])
]


def mutate_names(before, rng):
    def generate_name():
        return " ".join("".join(rng.choices(ALPHABET, k=rng.randint(1, 4))).split()) or "x"

    after = [rng.choice([name, name, generate_name()]) for name in before if rng.random() < 0.7]
    for _ in range(rng.randrange(3)):
        after.insert(rng.choice([0, len(after), len(after)]), generate_name())
    return tuple(dict.fromkeys(after))


@pytest.mark.parametrize(("parse", "extension", "separator", "text"), CASES)
def test_generate_rewrites_random_changes_round_trip(parse, extension, separator, text):
    rng, other_fields = random.Random(text), parse(text)
    before = split_names(other_fields.pop("tags", None), separator)
    for _ in range(15 if parse is parse_rst else 60):
        after = mutate_names(before, rng)
        if separator == "," and ";" in "".join(after):
            continue
        end, bom = rng.choice(["\n", "\r\n", "\r"]), rng.choice(["", "\ufeff"])
        change = FieldChange("tags", before, after, separator, as_list=True)
        for saved in headers.generate_rewrites(bom + text.replace("\n", end), extension, change):
            new = saved.removeprefix(bom).replace(end, "\n")
            assert bom + new.replace("\n", end) == saved
            fields = parse(new)
            if (split_names(fields.pop("tags", None), separator), fields) == (after, other_fields):
                break
            assert separator == ",", "in front matter, the first candidate is correct"
        else:
            pytest.fail(f"no candidate for {change}")
        for fragment in ("# one", "# two", "# three", "&t", BODY):
            is_removed_with_key = fragment == "&t" and not after
            assert fragment in new or fragment not in text or is_removed_with_key


def list_candidates(header, before, after, extension="md", key="tags", **options):
    delimiter = {"md": "---\n", "toml": "+++\n"}.get(extension, "")
    change = FieldChange(key, tuple(before.split("|")) if before else (), tuple(after.split("|")))
    texts = headers.generate_rewrites(
        f"{delimiter}{header}\n{delimiter}", extension, change._replace(**options)
    )
    return [text.removeprefix(delimiter).removesuffix("\n" + delimiter) for text in texts]


@pytest.mark.parametrize(
    ("header", "before", "after", "expected"),
    [
        ('tags: "Old" # why', "Old", "New", 'tags: "New" # why'),
        ("tags:   'Old'", "Old", "It's", "tags:   'It''s'"),
        ("tags: &a !!str Old", "Old", "New", "tags: &a !!str New"),
        ("tags: Old", "Old", "no", 'tags: "no"'),
        ("tags: Old", "Old", "1.0", 'tags: "1.0"'),
        ("tags: Old", "Old", "a: b", 'tags: "a: b"'),
        ("tags: Old", "Old", "3D printing", "tags: 3D printing"),
        ("tags: Old", "Old", "Old|New", "tags: [Old, New]"),
        ("tags:\t[a,\tb]", "a|b", "a|c", "tags:\t[a,\tc]"),
        ('tags: ["Food, drink", B]', "Food, drink|B", "Baking|B", 'tags: ["Baking", B]'),
        ("tags: [A, B]", "A|B", "B", "tags: [B]"),
        ("tags: [A, 'B', C]", "A|B|C", "C|B", "tags: [C, 'B']"),
        ("tags: [A, B, A]", "A|B", "X|B", "tags: [X, B]"),
        ("tags: [A, B]", "A", "X", "tags: [X, B]"),
        ("tags: [A,B]", "A|B", "A|B|C, D", 'tags: [A,B,"C, D"]'),
        ("tags:\n  - 'A' # why", "A", "A|B", "tags:\n  - 'A' # why\n  - 'B'"),
        ("tags:\n- A\n- B\n- C", "A|B|C", "A|C", "tags:\n- A\n- C"),
        ("x: &x A\ntags: [*x, B]", "A|B", "A|C", "x: &x A\ntags: [*x, C]"),
        ("x: &x A\ntags: *x", "A", "B", "x: &x A\ntags: B"),
        ("Title: 語😀", "", "A", "Title: 語😀\nTags: [A]"),
    ],
)
def test_generate_rewrites_preserves_yaml_style(header, before, after, expected):
    assert list_candidates(header, before, after, as_list=True)[0] == expected


@pytest.mark.parametrize(
    ("header", "before", "after", "separator"),
    [
        ("tags: &a Old\ntitle: *a", "Old", "New", ""),
        ("tags: &a [A]\nkeywords: *a", "A", "A|B", ""),
        ("tags: [&a A, B]\ntitle: *a", "A|B", "B", ""),
        ('tags: ["Food, drink", B]', '"Food|drink"|B', 'X|drink"|B', ","),
        ("tags: [A, B]", "[A, B]", "X", ""),
        ("tags: A", "A", "A|B", ""),
        ("tags: A B", "A|B", "Home Baking|B", " "),
        ("tags: {a: b}", "", "A", ""),
    ],
)
def test_generate_rewrites_omits_destructive_edits(header, before, after, separator):
    assert list_candidates(header, before, after, separator=separator) == []


def test_generate_rewrites_preserves_comment():
    # Pelican's built-in reader returns the comment as part of the name.
    assert list_candidates("tags: A # why", "A # why", "B") == ["tags: B # why", 'tags: "B" # why']


@pytest.mark.parametrize(
    ("header", "before", "after", "separator", "expected"),
    [
        ('tags: "Old"', '"Old"', "New", "", "tags: New"),
        ("tags: Old", "Old", "no", "", "tags: no"),
        ("title: a: b\ntags: A", "A", "A|B", ",", "title: a: b\ntags: A, B"),
        ("tags: [a, b]", "a|b", "a|b|c", ",", "tags: [a, b, c]"),
        ("title: T\nx:\n- a", "", "A", "", "title: T\ntags: A\nx:\n- a"),
        ("title: a: b\nx:\n- a", "", "A", "", "title: a: b\ntags: A\nx:\n- a"),
    ],
)
def test_generate_rewrites_for_pelican_builtin_reader(header, before, after, separator, expected):
    assert expected in list_candidates(header, before, after, separator=separator)


@pytest.mark.parametrize(
    ("header", "before", "after", "expected"),
    [
        ("Tags: a, b", "a|b", "a|Food, drink", "Tags: a; Food, drink"),
        ("Tags: Food, drink; b", "Food, drink|b", "Food, drink", "Tags: Food, drink;"),
        ("Tags: a,b,", "a|b", "a|b|c", "Tags: a,b,c,"),
        ("Tags: a, b\n    c", "a|b", "a|b|d", "Tags: a, b, d\n    c"),
        ("Tags: [a, b]", "a|b", "x y|b|c", "Tags: [x y, b, c]"),
        ("Tags: ['a', 'b']", "a|b", "x|c", "Tags: ['x', 'c']"),
        ('Tags: ["a", "b"]', "a|b", "b|c", 'Tags: ["b", "c"]'),
        ("Tags: []", "", "a", "Tags: [a]"),
        ("title: T", "", "a|b", "title: T\ntags: a, b"),
    ],
)
def test_generate_rewrites_pelican_lists(header, before, after, expected):
    assert list_candidates(header, before, after, "markdown", "Tags", separator=",")[0] == expected


def test_generate_rewrites_refuses_quoted_delimiter():
    assert not list_candidates('Tags: ["a, b", c]', "a|b|c", "b|c", "markdown", separator=",")


def test_generate_rewrites_exact_key():
    assert list_candidates("Tags: A", "", "B", exact_key=True)[0] == "Tags: A\ntags: B"


@pytest.mark.parametrize(
    ("extension", "header", "line"),
    [
        ("md", "Title: T\nCategory: A\n", 2),
        ("md", "Title: T\n", 1),
        ("md", "---\ntitle: T\nx:\n  category: B\nCategories:\n- A\n---\n", 6),
        ("adoc", '+++\ntitle = "T"\n categories = ["A"]\n+++\n', 3),
        ("md", '{\n "title": "}",\n "categories": ["A"]\n}', 3),
        ("rst", "T\n===\n\n:date: 1\n:category: A\n", 5),
        ("html", '<head>\n<meta name="category" content="A">\n</head>', 2),
    ],
)
@pytest.mark.parametrize("end", ["\n", "\r\n"])
def test_find_term_range_and_header_end(extension, header, line, end):
    header = "\ufeff" + header.replace("\n", end)
    text = f"{header}{end}Category: no{end}"
    assert headers.is_editable(text, extension)
    fields = [FieldChange(key, (), ()) for key in ("category", "categories")]
    start, _ = headers.find_term_range(text, extension, fields, lambda name: name == "A")
    assert start.line + 1 == line
    assert headers.find_header_end(text, extension) == len(header)


def test_find_header_end_unknown_format():
    assert not headers.is_editable("= T\n", "adoc")
    assert headers.find_header_end("= T\n", "adoc") is None
    assert headers.find_header_end("{% include x %}\n", "md") is None


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("---\nCategory: [no, 1.0, ~]\n---\n", ["no", "1.0"]),
        ("\ufeff---\r\ncategory: # c\r\n\r\n- A\r\n---\r\n", ["A"]),
        ('+++\ncategory = ["A"]\n+++\n', ["A"]),
        ('{"category": ["A"]}', ["A"]),
        ("---\nimage: {{ x }}\ncategory: !odd [A]\n---\n", ["A"]),
        ("---\nx: &x {category: [A]}\n<<: *x\n---\n", ["A"]),
        ("---\ncategory: A\n---\n", []),
        ("---\ncategory: [A\n---\n", []),
        ("Category: [A]\n", []),
    ],
)
def test_read_list_values(text, expected):
    assert headers.read_list_values(text, "category") == expected


@pytest.mark.slow
def test_generate_rewrites_plain_header_imports_no_parser():
    program = """
import sys
from pelican_nbcategory.headers import generate_rewrites, read_list_values
from pelican_nbcategory.headers.text_edits import FieldChange
assert list(generate_rewrites("Title: T\\n", "md", FieldChange("Tags", (), ("a",))))
assert not read_list_values("---\\ncategory: A\\n---\\n", "category")
assert not {"yaml", "pelican"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    ("extension", "text", "expected"),
    [
        ("md", "---\na: b\ntags: [A]\nc: d\n---\n", "---\na: b\nc: d\n---\n"),
        ("md", "---\ntags:\n  - 'A'\nc: d\n---\n", "---\nc: d\n---\n"),
        ("md", "---\ntags: [A] # why\n---\n", "---\ntags: [] # why\n---\n"),
        ("md", "---\ntags: [A, {x: y}]\n---\n", "---\ntags: [{x: y}]\n---\n"),
        ("md", '+++\na = 1\ntags = [\n "A",\n]\n+++\n', "+++\na = 1\n+++\n"),
        ("md", '{"a": 1, "tags": ["A"]}\n', '{"a": 1}\n'),
        ("md", '{\n "tags": ["A"],\n "a": 1\n}\n', '{\n "a": 1\n}\n'),
        ("md", "Title: T\r\nTags: A\r\n\r\nText", "Title: T\r\n\r\nText"),
        ("md", "Title: T\nTags: A", "Title: T"),
        ("rst", "T\n===\n\n:tags: A\n:slug: t\n", "T\n===\n\n:slug: t\n"),
        ("html", "<head>\n  <meta name=tags content=A>\n</head>", "<head>\n</head>"),
        ("html", "<head><meta name=tags content=A></head>", "<head></head>"),
    ],
)
def test_generate_rewrites_removes_key_with_last_name(extension, text, expected):
    change = FieldChange("tags", ("A",), (), ",", as_list=True)
    assert next(headers.generate_rewrites(text, extension, change)) == expected


@pytest.mark.parametrize(
    ("header", "after", "expected"),
    [
        ("tags: [[A, B], [C]]", "A|X|C", "tags: [[A, X], [C]]"),
        ("tags: [[A, B], [C]]", "A|C", "tags: [[A], [C]]"),
        ("tags: [[A, B], [C]]", "A|B", "tags: [[A, B]]"),
        ("tags: [[A, B], [C]]", "A|B|C|D", "tags: [[A, B], [C], D]"),
        ("tags:\n- [A, B]\n- C", "C", "tags:\n- C"),
        ("tags:\n- A\n- [B, C]", "A|B|C|D", "tags:\n- A\n- [B, C]\n- D"),
        ("tags:\n- - A\n  - B\n- C", "B|C", "tags:\n- - B\n- C"),
        ("tags:\n- - A\n  - B\n- C", "A|C", "tags:\n- - A\n- C"),
        ("tags:\n- - A\n  - B\n- C", "C", "tags:\n- C"),
    ],
)
def test_generate_rewrites_nested_lists(header, after, expected):
    assert list_candidates(header, "A|B|C", after, as_list=True)[0] == expected


@pytest.mark.parametrize(
    ("extension", "text", "before", "expected"),
    [
        ("md", "title: T\ntags:\n- A\n---\nText", "A", "title: T\ntags:\n- A\n- B\n---\nText"),
        ("md", "title: T\n---\nText", "", "title: T\ntags: [B]\n---\nText"),
        ("md", "Title: T\n\nNote: text\n\n---\n", "", "Title: T\nTags: B\n\nNote: text\n\n---\n"),
        ("md", "---\ntags: [A]\n---Text", "A", "---\ntags: [A, B]\n---Text"),
        ("rst", "----\nA: b\n----\n\n:tags: A\n", "A", "----\nA: b\n----\n\n:tags: A, B\n"),
    ],
)
def test_generate_rewrites_unusual_delimiters(extension, text, before, expected):
    change = FieldChange("tags", tuple(before), (*before, "B"), ",", as_list=True)
    assert next(headers.generate_rewrites(text, extension, change)) == expected


def test_generate_rewrites_splits_at_ascii_whitespace_only():
    rewrites = list_candidates("tags: a\u3000b c", "a\u3000b|c", "x|c", separator=" ")
    assert rewrites[0] == "tags: x c"
