import pytest

from pelican_nbcategory.headers import front_matter

NESTED_ALIASES = "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n---\na: b\ntitle: a: b\n---\n", "not valid YAML on line 4"),
        ("+++\na = 1\nb = \n+++\n", "not valid TOML on line 3"),
        ('{\n"a": 1\n"b": 2}', "not valid JSON on line 3"),
        ("---\n- a\n---\n", "not made of"),
        (f"---\na: {'[' * 900}{']' * 900}\n---\n", "nested too deeply"),
        (f"---\n{NESTED_ALIASES}---\n", "nested too deeply"),
    ],
    ids=range(6),
)
def test_parse_fields_malformed_header(text, cause):
    with pytest.raises(ValueError, match=cause):
        front_matter.find_front_matter(text).parse_fields()


@pytest.mark.parametrize(
    ("text", "body"),
    [
        ("---\na: b\n---\nText", "Text"),
        ("--- # note\r\na: b\r\n-----  \r\nText", "Text"),
        ("----\na: b\n--- Text\n---\n", " Text\n---\n"),
        ("---\na: b\n...\nText", "Text"),
        ("+++\na = 'b'\n+++Text", "Text"),
    ],
)
def test_find_front_matter_delimiters(text, body):
    header = front_matter.find_front_matter(text)
    assert (header.parse_fields(), text[header.body_start :]) == ({"a": "b"}, body)


def test_find_unfenced_front_matter():
    text = "\ufefftitle: T\r\ncategories:\r\n- [A, B]\r\n- C\r\n---\r\nText"
    header = front_matter.find_unfenced_front_matter(text)
    assert front_matter.flatten_names(header.parse_fields()["categories"]) == ["A", "B", "C"]
    assert text[header.body_start :] == "Text"
    assert front_matter.find_front_matter(text) is None
    assert front_matter.find_unfenced_front_matter("Title: T\n\nText\n\n---\n") is None


def test_parse_mapping_marks_ambiguous_plain_scalars():
    values = front_matter.parse_mapping("a: [0o7, yEs, 1.10, 'no', word]", "YAML")["a"]
    assert values == ["0o7", "yEs", "1.10", "no", "word"]
    assert [type(value) is not str for value in values] == [True, True, True, False, False]
