"""Audit a new version of one post with the model that was fitted on its previous version.

The post's previous row is held out, as in a full audit. So the result differs from a refit only
through the statistics that one post hardly affects: the IDF and the calibration weights.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import override

import numpy as np

from ..content.labels import assign_labels
from ..content.posts import Post, Site
from ..model.predictions import Predictions
from ..model.sparse import Corpus, CsrMatrix, FieldCounts
from ..settings import Settings
from .tag_suggestions import TagSuggester
from .training import TrainingSet
from .verdicts import PostAuditor

# Represents every term that is new to the site. It sorts after all real terms.
_UNKNOWN_TERM = "\U0010ffff"


class _FittedTrainingSet(TrainingSet):
    """The rows and the model of `fitted`, with the posts, labels and counts of `site`."""

    def __init__(self, fitted: TrainingSet, site: Site, settings: Settings) -> None:
        vars(self).update(vars(fitted))
        if len(fitted.categories) > 1:
            self.model = fitted.model
        self.site = site
        if site.posts != fitted.site.posts:
            self.assignments = assign_labels(site.posts, settings.catch_all)

    @override
    def predict(self, post_indices: Sequence[int]) -> Predictions:
        return self.model.predict(self.build_samples(post_indices))


class PostPreviewer:
    """`auditor` gives the exact results for `site`, and its model is shared with previews."""

    def __init__(self, site: Site, settings: Settings) -> None:
        corpus = Corpus([*site.corpus.vocabulary, _UNKNOWN_TERM], site.corpus.fields)
        self.auditor = PostAuditor(replace(site, corpus=corpus), settings)

    @cached_property
    def tag_suggester(self) -> TagSuggester:
        return TagSuggester(self.auditor.site, self.auditor.settings.distinct)

    def create_auditor(self, post_index: int, post: Post, counts: FieldCounts) -> PostAuditor:
        """Return an auditor for the site with `post` and its `counts` at `post_index`."""
        site, settings = self.auditor.site, self.auditor.settings
        posts = [*site.posts[:post_index], post, *site.posts[post_index + 1 :]]
        site = replace(site, posts=posts, corpus=_replace_row(site.corpus, post_index, counts))
        training = _FittedTrainingSet(self.auditor.training, site, settings)
        return PostAuditor(site, settings, training.assignments, training)


def _replace_row(corpus: Corpus, row: int, counts: FieldCounts) -> Corpus:
    new_row, unknown_index = Corpus.from_counts(corpus.fields, [counts]), len(corpus.vocabulary) - 1
    indices = [unknown_index if i is None else i for i in map(corpus.find_term, new_row.vocabulary)]
    new_row = new_row.remap_terms(corpus.vocabulary, np.array(indices, np.intp))
    fields = {}
    for name, old in corpus.fields.items():
        new, (start, end) = new_row.fields[name], old.indptr[row : row + 2]
        fields[name] = CsrMatrix(
            np.concatenate((old.row_lengths[:row], new.row_lengths, old.row_lengths[row + 1 :])),
            np.concatenate((old.indices[:start], new.indices, old.indices[end:])),
            np.concatenate((old.data[:start], new.data, old.data[end:])),
        )
    return Corpus(corpus.vocabulary, fields)
