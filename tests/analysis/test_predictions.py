import random

import pytest
from blog import generate_text
from in_memory import make_auditor, make_labeled_posts, make_post

from pelican_nbcategory.analysis.predictions import predict_posts
from pelican_nbcategory.model import sparse
from pelican_nbcategory.model.uncertainty import Uncertainty


def predict_last_post(*posts, base=None, **settings):
    posts = [*(make_labeled_posts() if base is None else base), *posts]
    return predict_posts(make_auditor(posts, **settings).training, [len(posts) - 1], [])[0]


def make_draft(topic, **fields):
    return make_post("draft.md", topic, status="draft", **fields)


def test_confident_prediction_has_no_uncertainty():
    prediction = predict_last_post(make_draft("Baking"))
    assert (prediction.confident, prediction.uncertainty) == (True, None)


@pytest.mark.parametrize(
    ("topic", "arguments", "expected"),
    [
        ("Pottery", {}, Uncertainty.WEAK_RESEMBLANCE),
        ("Baking", {"allowed": ("Python", "Birds")}, Uncertainty.NOT_ALLOWED),
        (
            "Baking",
            {"base": make_labeled_posts({"Baking": 4, "Python": 4})},
            Uncertainty.INSUFFICIENT_DATA,
        ),
        (
            "Baking",
            {"base": [make_post(f"{n}.md", "Baking", "AB"[n % 2], title="") for n in range(30)]},
            Uncertainty.NOT_PREDICTIVE,
        ),
    ],
)
def test_uncertainty_names_the_cause(topic, arguments, expected):
    prediction = predict_last_post(make_draft(topic), **arguments)
    assert (prediction.confident, prediction.uncertainty) == (False, expected)


def test_uncertainty_is_close_alternative_between_equal_categories():
    twins = [make_post(f"{c}{n}.md", "Pottery", c, title="") for c in "AB" for n in range(9)]
    assert predict_last_post(*twins, make_draft("Pottery")).uncertainty == "close-alternative"


def test_unfiled_published_post_gets_lower_probability_than_draft():
    text = f"{generate_text('Pottery')} dough flour oven yeast crust loaf"
    draft, published = (
        predict_last_post(make_post("x.md", "", text=text, status=status)).suggestions[0]
        for status in ("draft", "published")
    )
    assert published.category == draft.category
    assert published.probability < draft.probability


def test_every_uncertainty_has_a_distinct_description():
    assert len({reason.description for reason in Uncertainty}) == len(Uncertainty)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(30))
def test_predict_posts_gives_valid_probabilities_on_degenerate_site(seed):
    rng, names = random.Random(seed), ["Baking", "Python", "Birds", "Cycling"]
    posts = [
        make_post(
            f"{index}.md",
            rng.choice(names),
            *rng.sample(names, rng.choice([0, 1, 1, 1 + seed % 4])),
            text=rng.choice([None, None, "", "same"]),
            status=rng.choice(["published"] * 4 + ["draft"]),
            date=rng.choice([None, 1, index]),
            lang=rng.choice(["en", "ja"]),
            translation_id=rng.choice(["", str(index // 3)]),
        )
        for index in range(rng.choice([3, 5, 14, 40]))
    ]
    training = make_auditor(posts, allowed=rng.choice([None, None, (), ("Birds",)])).training
    for prediction in predict_posts(training, range(len(posts)), []):
        probabilities = [probability for _, probability in prediction.suggestions]
        assert probabilities == sorted(probabilities, reverse=True)
        assert all(0 <= value <= 1 for value in [*probabilities, prediction.suspicion or 0])
        assert bool(prediction.uncertainty) == (bool(probabilities) and not prediction.confident)


def test_predict_posts_is_independent_of_batch_size(monkeypatch):
    posts = [*make_labeled_posts(), make_post("x.md", "Baking", "Python"), make_draft("Birds")]
    training = make_auditor(posts).training
    expected = predict_posts(training, range(len(posts)), [])
    monkeypatch.setattr(sparse, "_BATCH_SIZE", 7)
    assert predict_posts(training, range(len(posts)), []) == expected
