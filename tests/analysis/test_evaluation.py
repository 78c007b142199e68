import pytest
from in_memory import make_auditor, make_labeled_posts, make_post

from pelican_nbcategory.analysis import evaluation
from pelican_nbcategory.analysis.evaluation import evaluate_classifier, parse_category_list
from pelican_nbcategory.errors import UserError
from pelican_nbcategory.text.fields import BASELINE_FIELDS

NAMES = ["C", "C++", "Law", "Law, Policy", "Clean Code"]


def parse_names(text):
    posts = [make_post(f"{index}.md", "Python", name) for index, name in enumerate(NAMES)]
    return [category.name for category in parse_category_list(make_auditor(posts).training, text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("c++, C", ["C++", "C"]),
        ("Law, Policy,law,clean-code", ["Law, Policy", "Law", "Clean Code"]),
    ],
)
def test_parse_category_list_resolves_names(text, expected):
    assert parse_names(text) == expected


@pytest.mark.parametrize(("text", "message"), [("C,Rust", "called 'Rust'"), ("C,c", "two categ")])
def test_parse_category_list_rejects_unknown_or_single_category(text, message):
    with pytest.raises(UserError, match=message):
        parse_names(text)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("limit", "split_count", "sample_size"), [(40, 10, 40), (20, 5, 20), (2, 2, 2)]
)
def test_evaluate_classifier_samples_only_large_site(monkeypatch, limit, split_count, sample_size):
    monkeypatch.setattr(evaluation, "_MAX_FULL_EVALUATION_POSTS", limit)
    auditor = make_auditor(make_labeled_posts({"Baking": 20, "Python": 20}))
    fields = auditor.site.corpus.fields
    fields |= dict.fromkeys(BASELINE_FIELDS, fields["text"])
    result = evaluate_classifier(auditor)
    assert result.split_count == split_count
    assert [row.metrics.posts_scored for row in result.leave_one_out] == [40, 40]
    assert {row.metrics.posts_scored for row in result.alphas + result.variants} == {sample_size}
