"""Small random training sets for the tests of the model."""

import random
from collections import Counter

from pelican_nbcategory.model.classifier import CalibratedClassifier
from pelican_nbcategory.model.priors import SampleMetadata
from pelican_nbcategory.model.scorers import SampleBatch
from pelican_nbcategory.model.sparse import Corpus, CsrMatrix
from pelican_nbcategory.text.fields import FIELD_NAMES, FIELD_REGISTRY

CLASS_COUNT = 4
CLASS_NAMES = [[f"w{label}"] for label in range(CLASS_COUNT)]


def generate_counts(seed, row_count=24):
    """Return term counts and labels, with frequent and rare terms for both matrix products."""
    rng, classes = random.Random(seed), range(CLASS_COUNT)
    labels = [*classes, *rng.choices(classes, [8, 4, 2, 1], k=row_count - CLASS_COUNT)]

    def generate_field(label, max_length):
        draws = range(rng.randint(0, max_length))
        return Counter(f"w{label + int(rng.paretovariate(0.6)) % 150}" for _ in draws)

    posts = [
        {field: generate_field(label, 40 if field == "text" else 4) for field in FIELD_NAMES}
        for label in labels
    ]
    return posts, [[label] for label in labels]


def make_samples(posts, held_out_rows=None):
    """Some rows share a date, and some have none."""
    rows = range(len(posts))
    metadata = [SampleMetadata(row * 5 % 17 or None, "abc"[row % 3]) for row in rows]
    corpus = Corpus.from_counts(FIELD_NAMES, posts)
    return SampleBatch(corpus, held_out_rows or [[row] for row in rows], metadata)


def generate_training_set(seed, is_multilabel=False):
    """Return samples, of which a third also hold out a translation, and the label matrix."""
    posts, labels = generate_counts(seed)
    if is_multilabel:
        for row_labels in labels[::2]:
            row_labels.append((row_labels[0] + 1) % CLASS_COUNT)
    held_out_rows = [[row, (row * 7 + 1) % 24] if row % 3 == 0 else [row] for row in range(24)]
    return make_samples(posts, held_out_rows), CsrMatrix.from_lists(labels)


def fit_classifier(samples, labels):
    return CalibratedClassifier(samples, labels, CLASS_NAMES, FIELD_REGISTRY)
