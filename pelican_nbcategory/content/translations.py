"""Which posts are translations of one another."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from .posts import Post


class TranslationIndex:
    """Finds translations among the posts at `post_indices`. Any of `posts` may be queried."""

    def __init__(self, posts: Sequence[Post], post_indices: Iterable[int]) -> None:
        self._posts, self._indexed_posts = posts, set(post_indices)
        # Grouped by language, so that many posts with one id in one language cost no scan.
        self._versions: dict[str, defaultdict[str, list[int]]] = {}
        is_multilingual = len({post.lang for post in posts}) > 1
        for post_index in self._indexed_posts if is_multilingual else ():
            post = posts[post_index]
            if post.translation_id:
                by_language = self._versions.setdefault(post.translation_id, defaultdict(list))
                by_language[post.lang].append(post_index)

    def get_translations(self, post_index: int) -> list[int]:
        """Return the indexed posts with this post's `translation_id` and another language."""
        post, translations = self._posts[post_index], []
        if post.translation_id not in self._versions:
            return []
        for language, post_indices in self._versions[post.translation_id].items():
            if language != post.lang:
                translations += post_indices
        return sorted(translations)

    def get_held_out_posts(self, post_index: int) -> list[int]:
        """Return the indexed posts that a model must exclude while it scores this post."""
        own = [post_index] if post_index in self._indexed_posts else []
        return own + self.get_translations(post_index)
