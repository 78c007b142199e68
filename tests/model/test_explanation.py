import pytest
from random_corpus import fit_classifier, generate_training_set

from pelican_nbcategory.model.explanation import compute_contributions


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("is_multilabel", [False, True])
def test_compute_contributions_sums_to_ranking_margin(seed, is_multilabel):
    samples, labels = generate_training_set(seed, is_multilabel)
    model = fit_classifier(samples, labels)
    predictions = model.predict_leave_one_out(range(len(labels)))
    class_pairs = [tuple(classes[:2]) for classes in predictions.top_classes.tolist()]
    for row, contributions in enumerate(compute_contributions(model, samples, class_pairs)):
        first_score, second_score = predictions.ranking_scores[row, class_pairs[row]]
        assert contributions.margin == pytest.approx(first_score - second_score)
        assert sum(contributions.by_field.values()) == pytest.approx(contributions.margin)
