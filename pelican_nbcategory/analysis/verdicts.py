"""Decide each post's verdict from its labels and the classifier's prediction."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from ..content.labels import LabelAssignments, assign_labels, get_confirmed_terms, is_confirmed
from ..content.posts import Site
from ..content.taxonomy import Term
from ..model.optimization import sigmoid
from ..model.uncertainty import Uncertainty
from ..settings import Settings
from ..text.formatting import format_list, format_probability
from ..verdict import Verdict
from .label_sets import LabelSet, LabelSetPredictor
from .predictions import PostPrediction, predict_posts
from .results import CategoryError, PostResult, RankedTerm, Suggestion
from .training import MIN_ESTABLISHED_POSTS, TrainingSet
from .typos import TypoDetector
lazy from .related import RelatedPostIndex

_NO_TAXONOMY_NOTICE = "the site's taxonomies setting has no categories, so only tags are audited"
_UNLABELED_NOTICE = (
    "no published post has a category that names a topic, so there is nothing to "
    "check yet: nbcategory discover proposes some"
)
_NOT_PREDICTIVE_NOTICE = (
    "the text does not predict these categories any better than their sizes do, "
    "so no post is called misfiled"
)


class PostAuditor:
    def __init__(
        self,
        site: Site,
        settings: Settings,
        assignments: LabelAssignments | None = None,
        training: TrainingSet | None = None,
        related_index: RelatedPostIndex | None = None,
    ) -> None:
        self.site, self.settings, self._related_index = site, settings, related_index
        self.assignments = assignments or assign_labels(site.posts, settings.catch_all)
        self.training = training or TrainingSet(site, self.assignments, settings.allowed)
        self._typos = TypoDetector(self.training, settings.distinct)
        self.has_labels = not self.assignments.catch_all_keys.issuperset(self.assignments.spellings)

    def audit_posts(self, post_indices: Sequence[int]) -> list[PostResult]:
        """Return one result per post. Other posts are not scored."""
        training, excluded_classes = self.training, self._typos.misspelled_classes
        label_sets: Sequence[LabelSet | None] = [None] * len(post_indices)
        model_output = None
        if post_indices and self.is_multilabel:
            model_output = training.predict(post_indices)
            label_sets = self._label_set_predictor.predict_label_sets(post_indices, model_output)
        predictions = predict_posts(training, post_indices, excluded_classes, model_output)
        return list(map(self._build_result, post_indices, predictions, label_sets, strict=True))

    def rank_categories(self, post_index: int) -> list[RankedTerm]:
        """Return the site's categories that can be offered, by descending probability."""
        training, excluded_classes = self.training, self._typos.misspelled_classes
        is_offered = np.array(list(map(training.is_allowed, training.categories)), bool)
        is_offered[excluded_classes] = False
        probabilities, calibrated = np.zeros(len(is_offered)), {}
        if len(is_offered) > 1 and not self.site.posts[post_index].read_error:
            is_candidate = training.get_candidate_mask([post_index]) & is_offered
            output = training.predict([post_index])
            if self.is_multilabel:
                probabilities = np.where(is_candidate, sigmoid(output.membership_logits), 0)[0]
            else:
                probabilities = output.restrict_classes(is_candidate).probabilities[0]
                (prediction,) = predict_posts(training, [post_index], excluded_classes, output)
                calibrated = dict(prediction.suggestions)
        # The calibrated suggestions come first, so no other category may exceed them.
        probabilities = probabilities.clip(max=min(calibrated.values(), default=1))
        ranked = [
            RankedTerm(
                category.name,
                calibrated.get(category.name, float(probabilities[index])),
                training.class_sizes[index],
            )
            for index, category in enumerate(training.categories)
            if is_offered[index]
        ]
        ranks = {name: rank for rank, name in enumerate(calibrated)}
        return sorted(
            ranked, key=lambda t: (ranks.get(t.name, len(ranks)), -t.probability, -t.post_count)
        )

    def get_categories(self, post_index: int) -> tuple[Term, ...]:
        """Return the post's labels, then any catch-all that it states beside them."""
        assignments = self.assignments
        categories = assignments.labels[post_index]
        stated = assignments.get_stated_categories(post_index)
        if len(stated) > 1:
            categories += tuple(assignments.canonical_terms.get(term.key, term) for term in stated)
            return tuple(dict.fromkeys(categories))
        return categories

    @cached_property
    def is_multilabel(self) -> bool:
        """Whether the site habitually gives a post several categories."""
        training = self.training
        return not training.insufficient_data_reason and bool(training.model.membership_model)

    @cached_property
    def notice(self) -> str:
        """The reason that no post on the site can be a mismatch, or ""."""
        if not any(post.status == "published" for post in self.site.posts):
            has_errors = any(post.read_error for post in self.site.posts)
            return f"there are no published posts {'that could be read' if has_errors else 'yet'}"
        if not self.site.has_categories:
            return _NO_TAXONOMY_NOTICE
        if not self.has_labels:
            return _UNLABELED_NOTICE
        if reason := self.training.insufficient_data_reason:
            return reason
        return "" if self.training.model.is_predictive else _NOT_PREDICTIVE_NOTICE

    @cached_property
    def related_index(self) -> RelatedPostIndex:
        return self._related_index or RelatedPostIndex(self.site)

    @cached_property
    def _label_set_predictor(self) -> LabelSetPredictor:
        return LabelSetPredictor(self.training, self._typos.misspelled_classes)

    @cached_property
    def _categories_by_name(self) -> dict[str | None, Term]:
        return {category.name: category for category in self.training.categories}

    def _build_result(
        self, post_index: int, prediction: PostPrediction, label_set: LabelSet | None
    ) -> PostResult:
        post, labels = self.site.posts[post_index], self.assignments.labels[post_index]
        if post.read_error:
            verdict = Verdict.UNJUDGED if post.is_too_large else Verdict.UNREADABLE
            return PostResult(post, verdict, post.read_error)
        if label_set:
            prediction = label_set.override_prediction(prediction)
        if post.is_blank:
            prediction = prediction.reject_confidence(Uncertainty.INSUFFICIENT_DATA)
            prediction = prediction._replace(suspicion=None)
        categories = self.get_categories(post_index)
        errors = self._find_category_errors(post_index, categories, prediction)
        supported_names = label_set.supported_categories if label_set else ()
        match = self._find_matching_label(labels, [prediction.top_category, *supported_names])
        set_size = len(label_set.categories) if label_set else 1
        verdict, message = self._decide_verdict(post_index, prediction, errors, match, set_size)
        if post.header_warning:
            message += f". {post.header_warning[0].upper()}{post.header_warning[1:]}"

        predicted_names: tuple[str, ...] = ()
        if top_category := prediction.top_category:
            predicted_names = label_set.categories if label_set else (top_category,)
        is_scored = prediction.suspicion is not None and self.training.is_testable(post_index)
        needs_category = self.site.has_categories and self.assignments.needs_category(post_index)
        missing: tuple[Suggestion, ...] = ()
        if label_set and verdict is not Verdict.CONFIRMED:
            corrections = {error.replacement for error in errors}
            missing = tuple(
                s for s in label_set.missing_categories if s.category not in corrections
            )
        prediction = _adjust_prediction(prediction, verdict, errors)
        names = tuple(category.name for category in categories)
        return PostResult(
            post,
            verdict,
            message,
            categories=names,
            flagged_category=errors[0].category if errors else next(iter(names), None),
            category_errors=errors,
            suspicion=prediction.suspicion,
            suggestions=prediction.suggestions,
            confident=prediction.confident,
            uncertainty=prediction.uncertainty,
            fits=prediction.matches_any_category,
            needs_category=needs_category,
            suggested_categories=predicted_names if needs_category else (),
            confident_count=label_set.confident_count if label_set and needs_category else 1,
            missing_categories=missing,
            predicted_category=(names[0] if match else top_category) if is_scored else None,
            predicted_categories=self._resolve_names(predicted_names, labels) if is_scored else (),
            repeats_notice=message == self.notice,
            has_catch_all_category=self._is_catch_all(labels),
        )

    def _find_category_errors(
        self, post_index: int, categories: Sequence[Term], prediction: PostPrediction
    ) -> tuple[CategoryError, ...]:
        post, labels = self.site.posts[post_index], self.assignments.labels[post_index]
        errors = []
        for category in categories:
            name, correction = category.name, self._typos.find_correction(post_index, category)
            # NBCATEGORY_ALLOWED takes precedence over Category-Confirmed.
            if not self.training.is_allowed(category):
                hint = _describe_prediction(prediction)
                if correction:
                    hint = f"it looks like a typo of {correction}"
                message = f"filed under {name}, which NBCATEGORY_ALLOWED does not have; {hint}"
                errors.append(CategoryError(name, Verdict.UNLISTED, message, correction))
            elif correction and category not in get_confirmed_terms(post, labels):
                message = f"filed under {name}, which looks like a typo of {correction}"
                errors.append(CategoryError(name, Verdict.MISSPELT, message, correction))
        return tuple(errors)

    def _decide_verdict(
        self,
        post_index: int,
        prediction: PostPrediction,
        errors: Sequence[CategoryError],
        match: Term | None,
        set_size: int,
    ) -> tuple[Verdict, str]:
        """`match` is the label that the prediction agrees with. It has `set_size` categories."""
        post, labels = self.site.posts[post_index], self.assignments.labels[post_index]
        if errors:
            return errors[0].verdict, ". Also ".join(error.message for error in errors)
        names = format_list([label.name for label in labels])
        subject = f"filed under {names}" if labels else "no category"
        if is_confirmed(post, labels):
            return Verdict.CONFIRMED, f"{subject}, as confirmed in its header"
        if not self.has_labels:
            return Verdict.UNJUDGED, self.notice
        if not labels:
            return Verdict.MISSING, f"{subject}; {_describe_prediction(prediction, set_size)}"
        if self._is_catch_all(labels):
            subject += ", a catch-all"
            if prediction.confident:
                return Verdict.DOUBT, f"{subject}, but {_describe_prediction(prediction, set_size)}"
            return Verdict.UNJUDGED, f"{subject}, which names no topic"
        if post.is_blank:
            return Verdict.UNJUDGED, "it has no text to go on"
        if self.training.insufficient_data_reason:
            return Verdict.UNJUDGED, self.training.insufficient_data_reason
        if not prediction.label_support:
            verb = "has" if len(labels) == 1 else "have"
            return Verdict.UNJUDGED, f"{names} {verb} no other post to compare it with"
        if match:
            return Verdict.OK, f"{subject}, and reads like {match.name if labels[1:] else 'it'}"
        doubt = f"{subject}, but {_describe_doubt(prediction, labels)}"
        if (prediction.suspicion or 0) <= self.settings.threshold:
            return Verdict.DOUBT, doubt
        if reason := self._find_downgrade_reason(post_index, prediction):
            return Verdict.DOUBT, f"{doubt}; only a doubt, because {reason}"
        verb = "reads like" if prediction.is_likely else "is more like"
        return Verdict.MISMATCH, f"{subject}, but it {verb} {prediction.top_category}"

    def _find_downgrade_reason(self, post_index: int, prediction: PostPrediction) -> str | None:
        """Return why a suspicion above the threshold is not a mismatch, or None if it is one."""
        training, labels = self.training, self.assignments.labels[post_index]
        if self.notice:
            return Uncertainty.NOT_PREDICTIVE.description
        if not prediction.best_suggestion:
            return "there is no category to move it to"
        # A new category may be right, whatever the model predicts for the post's other labels.
        own_count = int(post_index in training.row_by_post)
        for label in labels:
            other_count = training.class_sizes[training.class_indices.get(label, -1)] - own_count
            if min(other_count, prediction.label_support) < MIN_ESTABLISHED_POSTS:
                return f"{label.name} has fewer than {MIN_ESTABLISHED_POSTS} other posts"
        top_category = self._categories_by_name[prediction.top_category]
        for label in labels:
            if top_category.is_within(label.key):
                return f"{top_category.name} is part of {label.name}"
        # Without a post in the same language, the disagreement reflects language, not topic.
        class_indices = (training.class_indices[label] for label in labels)
        if not any(training.count_same_language_posts(post_index, i) for i in class_indices):
            return "no other post there is in its language"
        return None

    def _is_catch_all(self, labels: Sequence[Term]) -> bool:
        return bool(labels) and labels[0].key in self.assignments.catch_all_keys

    def _find_matching_label(
        self, labels: Sequence[Term], names: Sequence[str | None]
    ) -> Term | None:
        """Return the label that is, or descends from, the first possible one of `names`."""
        for category in filter(None, map(self._categories_by_name.get, names)):
            if category in labels:
                return category
            for label in labels:
                if label.is_nested and label.is_within(category.key):
                    return label
        return None

    def _resolve_names(self, names: Sequence[str], labels: Sequence[Term]) -> tuple[str, ...]:
        """Replace each of `names` that is an ancestor of a label by that label."""
        matches = {name: self._find_matching_label(labels, [name]) for name in names}
        return tuple({(match.name if match else name): None for name, match in matches.items()})


def _adjust_prediction(
    prediction: PostPrediction, verdict: Verdict, errors: Sequence[CategoryError]
) -> PostPrediction:
    """Account for the stated label, which the classifier does not see."""
    if errors and (correction := errors[0].replacement):
        return prediction.apply_typo_correction(correction)
    if verdict is Verdict.MISMATCH:
        return prediction.cap_by_suspicion()
    if verdict is Verdict.DOUBT and prediction.label_support:
        return prediction.cap_by_suspicion().reject_confidence(Uncertainty.STATED_LABEL)
    return prediction


def _describe_doubt(prediction: PostPrediction, labels: Sequence[Term]) -> str:
    description = _describe_prediction(prediction)
    if prediction.best_suggestion:
        description = f"it may be {prediction.top_category}"
    subject = f"{labels[0].name} is" if len(labels) == 1 else "these are all"
    suspicion = prediction.suspicion or 0
    probability = "under 1%" if suspicion < 0.01 else format_probability(suspicion)
    return f"{description} ({probability} chance that {subject} wrong)"


def _describe_prediction(prediction: PostPrediction, set_size: int = 1) -> str:
    if not prediction.suggestions:
        return "there are too few categories to suggest one"
    if not prediction.matches_any_category:
        return "it fits none of your categories"
    if not prediction.best_suggestion:
        return "no category stands out"
    verb = "reads like" if prediction.confident else "may be"
    best, *others = (
        f"{name} ({format_probability(probability)})"
        for name, probability in prediction.suggestions[:set_size]
    )
    description = f"it {verb} {best}" + (f", with {format_list(others)}" if others else "")
    if prediction.uncertainty:
        description += f", but {prediction.uncertainty.description}"
    return description
