"""Candidate names and keywords for a cluster of posts, and the choice of one name for each."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from ..content.names import get_name_variants
from ..content.posts import Post, Site
from ..model.sparse import BoolArray, CsrMatrix, FloatArray, IntArray
from ..settings import Settings
from ..text.fields import get_display_word
from ..text.keywords import aggregate_keyword_scores, is_stop_word
from ..text.tokenizer import has_unspaced_script, normalize_text, tokenize_text
from .mentions import MAIN_FIELD, find_mentions
from .title_phrases import Phrase, drop_fragments, extract_phrases

_OPENING_FIELD = "opening"
_MEANINGLESS_TAGS = {"untagged", *Settings().catch_all}
# A word in this share of the other posts is a function word, or the subject of the whole site.
_COMMON_WORD_SHARE = 0.3
_MIN_LIFT = 2  # a keyword's share of the cluster's posts over its share of the others
_MIN_PLURAL_RATIO = 0.3  # a plural is shown if it is this frequent relative to its singular
# A name's score. A tag is the author's own word for a subject, so it has weight 1.
_RECALL_WEIGHT = 3
_MENTION_WEIGHT = 0.2
_TITLE_PHRASE_WEIGHT = 0.8
_KEYWORD_WEIGHT = 0.2
_MIN_PHRASE_SCORE = 0.3  # below it, a phrase must also be typical of the cluster's text
_MIN_SERIES_SCORE = 0.4  # from it, a title word is a name even if most texts have it
_MIN_RELATIVE_SCORE_SHOWN = 0.35
_MAX_NAME_CANDIDATES = 15
_MAX_KEYWORD_CANDIDATES = 30
_MAX_SOURCE_POSTS = 5
_MAX_WORDS_SHOWN = 8
_MAX_NAMES_SHOWN = 3
_INNER_CAPITAL_WEIGHT = 5  # capitals inside a word (CSS, JavaScript) are seldom accidental
# Excludes what a header, a command or a list of categories would read as more than a name.
_SAFE_NAME = re.compile(r"(?=.*[^\W\d_])\.?\w[\w .'’&+#\u0300-\u1dff-]{0,39}")
# An existing category's name must score far better than a new name to be chosen.
_EXISTING_NAME_WEIGHT = 0.6
_MAX_MINOR_WORD_LENGTH = 3


class NameCandidate(NamedTuple):
    text: str
    score: float  # approximately the F1 with which it selects the cluster from the site


class ClusterLabeler:
    """Indexes the normalized tags, title phrases and words of the posts in `sample`."""

    def __init__(self, site: Site, sample: Sequence[int]) -> None:
        self._site, self._sample = site, sample
        self._texts = site.corpus.fields[MAIN_FIELD].take_rows(sample)
        self._frequencies = self._texts.count_columns(len(site.corpus.vocabulary))
        self._spellings: defaultdict[str, list[str]] = defaultdict(list)
        self.tags: dict[int, list[str]] = {}
        self.phrases: dict[int, list[Phrase]] = {}
        for post_index in sample:
            post = site.posts[post_index]
            tags, phrases = _get_tags(post), extract_phrases(post.title)
            self.tags[post_index], self.phrases[post_index] = list(tags), list(phrases)
            for key, spelling in tags.items():
                self._spellings[key].append(spelling)
            for phrase, spelling in phrases.items():
                self._spellings[phrase.key].append(spelling)
        self._marker_counts = self._count_markers(sample)
        self._all_tags = {tag for tags in self.tags.values() for tag in tags}

    def describe_cluster(self, cluster: Sequence[int]) -> tuple[list[NameCandidate], list[str]]:
        """Return candidate names, and words to show, for the post indices in `cluster`."""
        members = [post_index for post_index in cluster if post_index in self.tags]
        is_member = np.isin(self._sample, members)
        texts = self._texts.take_rows(np.flatnonzero(is_member))
        frequencies = texts.count_columns(len(self._frequencies))
        outside_shares = (self._frequencies - frequencies) / max(
            len(self._sample) - len(members), 1
        )
        markers = self._score_markers(members, is_member, outside_shares)
        keywords = self._score_keywords(members, texts, frequencies, outside_shares)
        shown_markers = _drop_redundant(
            key for key, score in markers if score > _MIN_RELATIVE_SCORE_SHOWN * markers[0].score
        )
        words = _drop_redundant([*shown_markers[:_MAX_NAMES_SHOWN], *(k.text for k in keywords)])
        scored = [*markers, *((word, _KEYWORD_WEIGHT * min(score, 1)) for word, score in keywords)]
        return [NameCandidate(self._get_spelling(key), score) for key, score in scored], words

    def _count_markers(self, post_indices: Sequence[int]) -> Counter[str]:
        """Return the number of these posts that have each tag or title phrase."""
        return Counter(
            key
            for index in post_indices
            for key in {*self.tags[index], *(phrase.key for phrase in self.phrases[index])}
        )

    def _score_markers(
        self, members: Sequence[int], is_member: BoolArray, outside_shares: FloatArray
    ) -> list[NameCandidate]:
        """Return the tags and title phrases that could name the cluster, best first."""
        counts = self._count_markers(members)
        tags = {tag for index in members for tag in self.tags[index] if counts[tag] > 1}
        scores = {
            key: _compute_f_score(counts[key], len(members), self._marker_counts[key])
            for key in tags | self._find_title_phrases(members, outside_shares)
        }
        names = []
        for key in sorted(scores, key=lambda key: (-scores[key], key))[:_MAX_NAME_CANDIDATES]:
            mentions = find_mentions(self._site.corpus, key, self._texts, match_stems=False)
            text_score = _compute_f_score(mentions[is_member].sum(), len(members), mentions.sum())
            # The penalty is limited, because a good tag need not occur in the text.
            score = scores[key] + _MENTION_WEIGHT * max(text_score - scores[key], -scores[key] / 2)
            if key in tags:
                names.append(NameCandidate(key, float(score)))
            elif scores[key] >= _MIN_PHRASE_SCORE or _has_lift(mentions, is_member):
                names.append(NameCandidate(key, float(_TITLE_PHRASE_WEIGHT * score)))
        return sorted(names, key=lambda name: -name.score)

    def _find_title_phrases(self, members: Sequence[int], outside_shares: FloatArray) -> set[str]:
        @cache
        def is_uninformative(token: str) -> bool:
            term = self._site.corpus.find_term(token)
            is_common = term is not None and outside_shares[term] > _COMMON_WORD_SHARE
            return token not in self._all_tags and (bool(is_common) or is_stop_word(token))

        def can_be_name(phrase: Phrase, count: int) -> bool:
            score = _compute_f_score(count, len(members), self._marker_counts[phrase.key])
            if phrase.token_count == 1 and score >= _MIN_SERIES_SCORE:
                return not is_stop_word(phrase.key)
            tokens = phrase.key, phrase.first_token, phrase.last_token
            return not any(map(is_uninformative, tokens))

        counts = Counter(phrase for index in members for phrase in self.phrases[index])
        usable = {p: count for p, count in counts.items() if count > 1 and can_be_name(p, count)}
        return {phrase.key for phrase in drop_fragments(usable)}

    def _score_keywords(
        self,
        members: Sequence[int],
        texts: CsrMatrix,
        frequencies: IntArray,
        outside_shares: FloatArray,
    ) -> list[NameCandidate]:
        """Return words of the text, best first. A post names its subject early and often."""
        corpus, width = self._site.corpus, len(frequencies)
        terms = np.flatnonzero((frequencies > 1) & (outside_shares <= _COMMON_WORD_SHARE))
        terms = terms[frequencies[terms] > _MIN_LIFT * len(members) * outside_shares[terms]]
        post_counts, openings = frequencies[terms], corpus.fields[_OPENING_FIELD].take_rows(members)
        opening_shares = openings.count_columns(width)[terms] / post_counts
        log_counts = texts.with_data(np.log1p(texts.data)).sum_columns(width)[terms] / post_counts
        term_scores = _compute_f_score(post_counts, len(members), self._frequencies[terms])
        term_scores *= np.sqrt(log_counts) * (1 + opening_shares) / 2
        scores: dict[str, float] = {}
        for best in np.argsort(-term_scores, kind="stable")[:_MAX_KEYWORD_CANDIDATES]:
            word = get_display_word(corpus.vocabulary[terms[best]])
            if word and not is_stop_word(word):
                plural = corpus.find_term(f"{word}s")
                min_plural_count = max(2, _MIN_PLURAL_RATIO * post_counts[best])
                if plural is not None and frequencies[plural] >= min_plural_count:
                    word = corpus.vocabulary[plural]
                scores.setdefault(word, float(term_scores[best]))

        def get_source_text() -> str:
            posts = (self._site.posts[index] for index in members[:_MAX_SOURCE_POSTS])
            return "\n".join(f"{post.title}\n{self._site.read_source_text(post)}" for post in posts)

        def get_frequency(word: str) -> int:
            term = corpus.find_term(word)
            return 0 if term is None else int(self._frequencies[term])

        keywords = []
        for word in aggregate_keyword_scores(scores, get_source_text, get_frequency):
            if len(word) > 1 and not is_stop_word(word):
                token_scores = (scores.get(token, 0) for token in tokenize_text(word))
                keywords.append(NameCandidate(word, max(token_scores, default=0)))
        return sorted(keywords, key=lambda keyword: -keyword.score)

    def _get_spelling(self, key: str) -> str:
        """Return the author's usual spelling. A title may spell out a tag that is a slug."""
        spellings = self._spellings.get(_replace_hyphens(key)) or self._spellings.get(key)
        if not spellings:
            return key
        weights = {
            spelling: count * (1 if spelling[1:].islower() else _INNER_CAPITAL_WEIGHT)
            for spelling, count in Counter(spellings).items()
        }
        return min(weights, key=lambda spelling: (-weights[spelling], spelling))


class NameFinder:
    """Finds a name in the tags, titles and text of the posts at `post_indices`."""

    def __init__(self, site: Site, post_indices: Sequence[int]) -> None:
        self._corpus = site.corpus
        self._texts = site.corpus.fields[MAIN_FIELD].take_rows(post_indices)
        posts = (site.posts[index] for index in post_indices)
        headers = ("\n".join([normalize_text(post.title), *_get_tags(post)]) for post in posts)
        self._headers = list(map(_replace_hyphens, headers))

    def find_occurrences(self, name: str) -> BoolArray:
        """Return whether each post has `name`.

        The text is searched for single words only, because term counts have no word order.
        """
        key = _replace_hyphens(normalize_text(name))
        pattern = re.compile(rf"(?<![a-z]){re.escape(key)}s?(?![a-z])")
        occurrences = np.array([key in h and bool(pattern.search(h)) for h in self._headers], bool)
        if " " not in key or has_unspaced_script(key):
            occurrences |= find_mentions(self._corpus, key, self._texts, match_stems=False)
        return occurrences


class NameSelector:
    """Gives each cluster a name of its own, capitalized as the site's categories are."""

    def __init__(self, category_names: Sequence[str], reserved_names: Iterable[str]) -> None:
        self._categories_by_key = {
            key: name for name in sorted(category_names) for key in _get_collision_keys(name)
        }
        self._taken_keys = {key for name in reserved_names for key in _get_collision_keys(name)}
        cased_names = [name for name in category_names if name.lower() != name.upper()]
        self._uses_lower_case = sum(map(str.islower, cased_names)) > len(cased_names) / 2
        last_words = [name.split()[-1] for name in cased_names if " " in name]
        self._uses_title_case = sum(word[0].isupper() for word in last_words) > len(last_words) / 2

    def select_names(
        self, candidates: Sequence[Sequence[NameCandidate]], source: str | None, min_score: float
    ) -> dict[int, NameCandidate]:
        """Return a name by index in `candidates`. The best score chooses first.

        No name is `source`, or was returned before. A cluster may be left without one.
        """
        ranking = [
            (self._apply_site_style(name), index)
            for index, names in enumerate(candidates)
            for name in names
            if _SAFE_NAME.fullmatch(name.text)
        ]
        source_keys = _get_collision_keys(source.rpartition("/")[2]) if source else frozenset()
        selected: dict[int, NameCandidate] = {}
        for name, index in sorted(ranking, key=lambda item: -item[0].score):
            keys = _get_collision_keys(name.text)
            is_available = keys.isdisjoint(self._taken_keys) and keys.isdisjoint(source_keys)
            if is_available and index not in selected and name.score >= min_score:
                selected[index] = name
                self._taken_keys |= keys
        return selected

    def _apply_site_style(self, name: NameCandidate) -> NameCandidate:
        if keys := _get_collision_keys(name.text) & self._categories_by_key.keys():
            category_name = self._categories_by_key[min(keys)]
            return NameCandidate(category_name, _EXISTING_NAME_WEIGHT * name.score)
        if self._uses_lower_case:
            return name._replace(text=name.text.lower())
        first, *rest = name.text.split()
        if self._uses_title_case:
            rest = [_capitalize(w) if len(w) > _MAX_MINOR_WORD_LENGTH else w for w in rest]
        return name._replace(text=" ".join([_capitalize(first), *rest]))


def _compute_f_score(match_count: Any, cluster_size: int, total_count: Any) -> Any:
    """Return an F-measure that favors recall, for numbers or for arrays."""
    return (1 + _RECALL_WEIGHT) * match_count / (_RECALL_WEIGHT * cluster_size + total_count)


def _has_lift(mentions: BoolArray, is_member: BoolArray) -> bool:
    outside_share = 0 if is_member.all() else mentions[~is_member].mean()
    return bool(mentions[is_member].mean() > _MIN_LIFT * outside_share)


def _get_tags(post: Post) -> dict[str, str]:
    """Return the spelling of each meaningful tag of `post`, by its normalized text."""
    names = (" ".join(tag.name.split()).strip("\"'[] ") for tag in post.tags)
    return {key: n for n in names if (key := normalize_text(n)) and key not in _MEANINGLESS_TAGS}


def _replace_hyphens(text: str) -> str:
    return text.replace("-", " ").replace("_", " ")


def _drop_redundant(phrases: Iterable[str]) -> list[str]:
    """Return the first few `phrases`, without those that mostly repeat earlier ones."""
    kept: list[str] = []
    seen_variants: set[str] = set()
    for phrase in phrases:
        variants = [get_name_variants(w) for w in tokenize_text(phrase) if not is_stop_word(w)]
        new_word_count = sum(map(seen_variants.isdisjoint, variants))
        is_mostly_new = 2 * new_word_count >= max(len(variants), 1)
        if is_mostly_new and seen_variants.isdisjoint(get_name_variants(phrase)):
            kept.append(phrase)
            seen_variants.update(get_name_variants(phrase), *variants)
    return kept[:_MAX_WORDS_SHOWN]


def _capitalize(word: str) -> str:
    """A word that has a capital already, such as iPhone, is unchanged."""
    return word[0].title() + word[1:] if word.islower() else word


def _get_collision_keys(name: str) -> frozenset[str]:
    """Return keys that two names share if a reader would confuse them, or a slug would."""
    return get_name_variants(re.sub(r"[+#&’]", "", name))
