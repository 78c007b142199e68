"""Convert scored terms to keywords for display: join character bigrams and drop stop words."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Mapping
from functools import cache, lru_cache

from .tokenizer import has_unspaced_script, normalize_text

# Maps a term to the number of posts that contain it.
type DocumentFrequency = Callable[[str], int]

# The model counts stop words, but explanations never show them. Words that often name a topic
# (go, c, r, os) are not listed.
_STOP_WORDS_BY_LANGUAGE = {
    "English": """
        a about after again all also although am an and another any anyway are aren as at be
        because been before being between both but by can could couldn did didn do does doesn
        doing don down during each enough etc even ever every few for from had has hasn have
        haven having he her here hers him his how however i if in into is isn it its itself just
        let ll many may maybe me might more most much must my myself no nor not now of off often
        on once one only or other our ours out over own perhaps quite rather re really s same
        shall she should since so some something still such t than that the their them then
        there these they this those though through thus to too two under until up upon us using
        ve very was wasn we were weren what whatever when where whether which while who whom
        whose why will with within without won would wouldn yet you your""",
    "German": """
        aber alle als auch auf aufgrund aus bei beide beiden beim bin bis da dabei dafür daher
        damit dann das dass dazu dem den denn dennoch der des deshalb die dies diese diesem
        diesen dieser dieses doch du durch ein eine einem einen einer eines einige einigen
        einiger er erst es etwas euch für gibt hab habe haben hatte hatten hier ich ihn ihr im
        ist ja jede jeden jeder jedoch jetzt kann kein keine können mal man mehr mein meine
        meinem meinen meiner mich mir mit mittels muss nach nicht noch nun nur nämlich ob obwohl
        oder ohne schon sehr sei sein sich sie sind solche soll sollte sondern sowas sowie um
        und uns unter viel viele vom von vor waren warum weil welche wenn werde werden wie
        wieder wir wird wohl wurde wäre zu zum zur zwar über""",
    "Spanish and Portuguese": """
        al ao aos aunque cada como con cuando da das de del desde dos e el ela ele ella em en entre
        era es essa esse esta estas este esto estos está eu foi fue ha hay isso la las le les lo
        los mais mas meu mi minha muito muy más na nas nos não o para pela pelo pero poco por
        porque quando que se sem ser seu si sin sobre son su sua sus são também también te tem
        tu um uma un una uno você y ya yo à é""",
    "French and Italian": """
        alla anche au aux avec ce ces cette che dans dei della di elle est et gli il ils je l
        ma mais mon ne nel non nous ont ou pas per più pour qu questo qui sa sono sont sur une
        vous è""",
    "Dutch and Swedish": """
        aan att av dat det een ett för het ik inte jag maar med met niet och om ook op på som
        till van voor zijn är""",
    "Russian and Polish": """
        а бы был была было в во вы да для до его если же за и из или их к как меня мне мы на не
        но о он она они от по с так то у уже что это я ale czy dla jak jest nie oraz się w z że""",
    "Chinese": """
        一个 一個 一些 一下 不是 他们 他們 但是 你们 你們 可以 因为 因為 如果 就是 已经 已經
        所以 没有 沒有 然后 然後 自己 还是 還是 这个 這個 这些 這些 这样 這樣 这里 這裡 那么
        那麼 那个 那個 什么 什麼 或者 以及 而且 其实 其實
        不过 不過 虽然 雖然 时候 時候 我们 我們 它们 它們 那些 如何 怎么 怎麼 这么 這麼 然而
        一样 一樣 每个 每個 任何 即可""",
    "Single letters": "b d f g h j k m n p q u v x",
}
STOP_WORDS = frozenset(normalize_text(" ".join(_STOP_WORDS_BY_LANGUAGE.values())).split())
# Each key is a stop word only on a site that also uses its value, which identifies the language.
_HOMOGRAPHS = {"war": "und", "hat": "und"}
# Chinese characters that occur between words far more often than inside one.
CHINESE_PARTICLES = "的了是吧吗嗎呢啊也很就都这這我你他"
# Chinese characters that are function words about as often as parts of other words.
CHINESE_FUNCTION_CHARACTERS = "一个個们們又上下中在和与與为為从從对對将將把被及并並或到里裡后後时時"

_MAX_PHRASE_LENGTH = 14
_MAX_HAN_WORD_LENGTH = 6  # a longer run is a clause in which no word boundary was detected
_MAX_BIGRAMS = 80
# A run of these scripts is one word, or one word with its particles.
_WHOLE_RUN_SCRIPTS = ("KATAKANA", "HANGUL")
# A bigram below this fraction of the adjacent bigram's frequency or score spans a word boundary.
_MIN_ADJACENT_RATIO = 0.35
# The first characters of the particles and auxiliary verbs that can follow a Japanese noun.
_PARTICLES_AFTER_NOUN = "をがはのにもとでへや"
_AUXILIARIES_AFTER_NOUN = "しすさせなだかまよご"


def aggregate_keyword_scores(
    scores: Mapping[str, float],
    get_source_text: Callable[[], str],
    document_frequency: DocumentFrequency,
) -> dict[str, float]:
    """Sum `scores` by whole word, omitting stop words and bigrams that belong to no word.

    `get_source_text` returns the tokenized text. It is called only if `scores` has bigrams.
    """
    ranked_terms = sorted(scores, key=lambda term: (-abs(scores[term]), term))
    bigrams = [term for term in ranked_terms if len(term) == 2 and has_unspaced_script(term)]
    text = normalize_text(get_source_text()) if bigrams else ""
    word_by_bigram: dict[str, str] = {}
    for bigram in bigrams[:_MAX_BIGRAMS]:
        context = "" if bigram in word_by_bigram else _get_context(bigram, text)
        if bigram in context:
            word = _expand_bigram(context, context.index(bigram), scores, document_frequency)
            # A substring of a higher-scoring word is merged into that word.
            word = word_by_bigram[bigram] = next(
                (w for w in word_by_bigram.values() if word and word in w), word
            )
            for offset in range(len(word) - 1):
                word_by_bigram.setdefault(word[offset : offset + 2], word)
    word_by_bigram = dict.fromkeys(bigrams, "") | word_by_bigram
    word_scores: defaultdict[str, float] = defaultdict(float)
    for term, score in scores.items():
        word = word_by_bigram.get(term, term)
        if word and not is_stop_word(word) and not _is_homograph(word, document_frequency):
            word_scores[word] += score
    return dict(word_scores)


def is_stop_word(word: str) -> bool:
    """Return whether `word` is a stop word. Hiragana-only words are particles or inflections."""
    if all(character == "ー" or _get_script(character) == "HIRAGANA" for character in word):
        return True
    if len(word) == 1 and word in CHINESE_FUNCTION_CHARACTERS:
        return True
    return word in STOP_WORDS or (len(word) <= 2 and any(c in CHINESE_PARTICLES for c in word))


def _is_homograph(word: str, frequency: DocumentFrequency) -> bool:
    return word in _HOMOGRAPHS and frequency(_HOMOGRAPHS[word]) >= max(frequency(word), 1)


def _get_context(bigram: str, text: str) -> str:
    """Return the text around the first `bigram`, with Chinese stop words replaced by spaces."""
    if (offset := text.find(bigram)) < 0:
        return ""
    context = text[max(offset - _MAX_PHRASE_LENGTH, 0) : offset + _MAX_PHRASE_LENGTH + 2]
    return _compile_chinese_stop_words().sub(" ", context)


def _expand_bigram(
    text: str, start: int, scores: Mapping[str, float], frequency: DocumentFrequency
) -> str:
    """Return the word that contains the bigram at `start`, or "" if there is none."""
    end = start + 2
    score = scores[text[start:end]]
    # A bigram that spans two scripts belongs to the side that is not a Japanese particle.
    if _get_script(text[start]) != _get_script(text[start + 1]):
        start, end = (
            (start + 1, end) if _get_script(text[start]) == "HIRAGANA" else (start, end - 1)
        )
    script = _get_script(text[start])

    def extends_word(offset: int, step: int) -> bool:
        """Return whether `text[offset]` belongs to the word that includes `offset - step`."""
        if not 0 <= offset < len(text) or _get_script(text[offset]) != script:
            return False
        first = offset - (step > 0)
        inner, bigram, outer = (text[i : i + 2] for i in (first - step, first, first + step))
        if script in _WHOLE_RUN_SCRIPTS or end - start == 1 or _is_combining_mark(bigram[1]):
            return True
        if script == "CJK":
            return not _is_word_boundary(frequency(inner), frequency(bigram), frequency(outer))
        has_similar_score = score != 0 and scores.get(bigram, 0) / score >= _MIN_ADJACENT_RATIO
        return has_similar_score or frequency(bigram) >= frequency(inner) > 0

    while end - start < _MAX_PHRASE_LENGTH and extends_word(start - 1, -1):
        start -= 1
    while end - start < _MAX_PHRASE_LENGTH and extends_word(end, 1):
        end += 1
    word = _trim_function_characters(text[start:end], frequency)
    if script == "CJK" and (
        len(word) > _MAX_HAN_WORD_LENGTH or _is_stem(word, text[end : end + 1])
    ):
        return ""
    return word


def _is_word_boundary(inner_count: int, count: int, outer_count: int) -> bool:
    """Compare document frequencies: a bigram across two words is rarer than those within."""
    return count < _MIN_ADJACENT_RATIO * inner_count or (
        count <= inner_count and count < outer_count
    )


def _is_stem(word: str, following: str) -> bool:
    """Return whether `following` is hiragana that inflects `word` as a verb or adjective."""
    after_noun = _PARTICLES_AFTER_NOUN + (_AUXILIARIES_AFTER_NOUN if len(word) > 1 else "")
    return bool(following) and _get_script(following) == "HIRAGANA" and following not in after_noun


def _trim_function_characters(word: str, frequency: DocumentFrequency) -> str:
    """Remove a function character from either end of `word` if it rarely occurs there."""
    if (
        len(word) > 2
        and word[0] in CHINESE_FUNCTION_CHARACTERS
        and frequency(word[:2]) < frequency(word[1:3])
    ):
        word = word[1:]
    if (
        len(word) > 2
        and word[-1] in CHINESE_FUNCTION_CHARACTERS
        and frequency(word[-2:]) < frequency(word[-3:-1])
    ):
        word = word[:-1]
    return word


@cache
def _compile_chinese_stop_words() -> re.Pattern[str]:
    return re.compile(
        "|".join([*sorted(filter(has_unspaced_script, STOP_WORDS)), *CHINESE_PARTICLES])
    )


@lru_cache(maxsize=8192)
def _get_script(character: str) -> str:
    return unicodedata.name(character, "?").replace("-", " ").split()[0]


def _is_combining_mark(character: str) -> bool:
    return unicodedata.category(character)[0] == "M"
