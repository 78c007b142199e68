"""Fit the membership model's prior coefficients across blogs. `benchmarks.fit` calls this.

Few blogs use several categories a post, and those are the test set of `benchmarks.multilabel`.
The fit therefore uses only the other blogs, with their most frequent tags as extra categories.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pelican_nbcategory.analysis.verdicts import PostAuditor
from pelican_nbcategory.content.posts import Site
from pelican_nbcategory.model.coefficients import Coefficients
from pelican_nbcategory.model.optimization import fit_logistic_regression
from pelican_nbcategory.model.sparse import Corpus, CsrMatrix
from pelican_nbcategory.settings import Settings
from pelican_nbcategory.text.fields import Document, count_fields

MAX_PROMOTED_TAGS = 12
MIN_PROMOTED_TAG_POSTS = 8
PRIOR_PRECISION = 1.0


def fit_membership_coefficients(
    sites: Sequence[Site], coefficients: Coefficients
) -> dict[str, float]:
    """Return the "membership" section. `coefficients` supplies the softmax classifier's."""
    models = []
    for site in sites:
        if PostAuditor(site, Settings()).is_multilabel:
            continue
        auditor = PostAuditor(promote_frequent_tags(site), Settings())
        auditor.training.coefficients = coefficients
        if auditor.is_multilabel and (model := auditor.training.model.membership_model):
            models.append(model)
    if not models:
        raise ValueError("sites must include a single-category blog that has frequent tags")
    names = models[0].feature_names
    weights = fit_logistic_regression(
        np.concatenate([model.training_features for model in models]),
        np.concatenate([model.training_targets for model in models]),
        np.zeros(len(names)),
        PRIOR_PRECISION,
    )
    return dict(zip(names, weights.tolist(), strict=True))


def promote_frequent_tags(site: Site) -> Site:
    """Return `site` with its most frequent tags moved to the categories of its labelled posts."""
    assignments = PostAuditor(site, Settings()).assignments
    tag_counts = Counter(tag.key for post in site.posts for tag in post.tags)
    promoted_keys = {
        key
        for key, post_count in tag_counts.most_common(MAX_PROMOTED_TAGS)
        if post_count >= MIN_PROMOTED_TAG_POSTS
    }
    posts, tag_terms = [], []
    for post, labels in zip(site.posts, assignments.labels, strict=True):
        promoted = tuple(tag for tag in post.tags if tag.key in promoted_keys)
        tags = tuple(tag for tag in post.tags if tag.key not in promoted_keys)
        categories = tuple({term.key: term for term in labels + promoted}.values())
        posts.append(post._replace(categories=categories, category_origin="header", tags=tags))
        terms = count_fields(Document("", tags=[tag.name for tag in tags]))["tags"]
        tag_terms.append([i for i in map(site.corpus.find_term, terms) if i is not None])
    fields = site.corpus.fields | {"tags": CsrMatrix.from_lists(tag_terms)}
    return replace(site, posts=posts, corpus=Corpus(site.corpus.vocabulary, fields))
