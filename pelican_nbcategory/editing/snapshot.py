"""The state of a site that a plan starts from."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from ..content.posts import Post
from ..content.taxonomy import Taxonomy, Term, TermId
from ..errors import UserError, describe_error
from ..filesystem import MAX_POST_BYTES, POST_TOO_LARGE_MESSAGE, compute_digest, read_source
from .term_index import TermIndex

_HEADER_SEARCH_BYTES = 65_536


class SiteSnapshot:
    """A loaded site with its production URLs and its other files, for one plan.

    It needs no classifier. Use it inside `generator.enter_site()`.
    """

    def __init__(self, terms: TermIndex) -> None:
        self.terms, self.generator, site = terms, terms.generator, terms.site
        self.site = site
        self._digests = {post.path: d for post, d in zip(site.posts, site.digests, strict=True)}
        self._post_indices = {post.path: index for index, post in enumerate(site.posts)}

    @cached_property
    def posts(self) -> Sequence[Post]:
        """`site.posts` as the production build publishes them."""
        return self.generator.get_production_posts(self.site.posts)

    @cached_property
    def other_posts(self) -> Sequence[Post]:
        """The files outside `site.posts` that can have terms: excluded posts, and other pages."""
        paths = [path for path in self.generator.list_paths() if path not in self._post_indices]
        return self.generator.get_production_posts(list(map(self._read_other_post, paths)))

    @cached_property
    def unreadable_posts(self) -> list[Post]:
        return [post for post in (*self.posts, *self.other_posts) if post.read_error]

    def get_post(self, path: str) -> Post:
        if path not in self._post_indices:
            raise UserError(f"{path} is not one of the site's posts")
        return self.posts[self._post_indices[path]]

    def has_source(self, post: Post, text: str) -> bool:
        """Return whether `post` was read from `text`."""
        return compute_digest(text.encode()) == self._digests[post.path]

    def has_label(self, post: Post) -> bool:
        return bool(self.get_stated_terms(post, Taxonomy.CATEGORY))

    def get_stated_terms(self, post: Post, taxonomy: Taxonomy) -> tuple[Term, ...]:
        if post.path in self._post_indices:
            return self.terms.get_stated_terms(self._post_indices[post.path], taxonomy)
        return post.get_terms(taxonomy)

    def find_posts(self, taxonomy: Taxonomy, key: str) -> dict[str, Post]:
        """Return, by path, every file that the generator lists under the term or a descendant.

        This includes posts with no label, whose category is a storage directory or the default.
        """
        return self._posts_by_term.get((taxonomy, key), {})

    @cached_property
    def _posts_by_term(self) -> dict[TermId, dict[str, Post]]:
        posts_by_term: defaultdict[TermId, dict[str, Post]] = defaultdict(dict)
        for post in (*self.posts, *self.other_posts):
            for taxonomy in Taxonomy:
                for term in post.get_terms(taxonomy):
                    for key in (term.key, *term.ancestor_keys):
                        posts_by_term[taxonomy, key][post.path] = post
            is_default = not post.categories and not post.read_error and post.status != "skip"
            if is_default and self._default_category_key is not None:
                posts_by_term[Taxonomy.CATEGORY, self._default_category_key][post.path] = post
        return posts_by_term

    @cached_property
    def _default_category_key(self) -> str | None:
        posts = [post for post in self.posts if post.status == "published" and not post.categories]
        if not posts:
            return None
        other_pages = set(self.generator.get_term_pages([]))  # from term files and cascades
        pages = (p for p in self.generator.get_term_pages(posts[:1]) if p not in other_pages)
        return next((page.term.key for page in pages if page.taxonomy is Taxonomy.CATEGORY), None)

    def is_excluded(self, post: Post) -> bool:
        return post.path not in self._post_indices and self.generator.options.is_excluded(post.path)

    def read_text(self, post: Post) -> str:
        """Return the post's source, or raise `UserError` if it changed after it was loaded."""
        try:
            source = self.site.read_source(post.path)
            if compute_digest(source) != self._digests[post.path]:
                raise UserError("it has changed since it was read")
            return source.decode()
        except UnicodeError as error:
            raise UserError("the file is not UTF-8") from error
        except OSError as error:
            raise UserError(f"it could not be read: {describe_error(error)}") from error

    def may_have_name(self, post: Post, name: str) -> bool:
        """Return whether the start of an unreadable post, or its path, may contain `name`."""
        try:
            source = read_source(self.site.content_directory / post.path, _HEADER_SEARCH_BYTES)
        except OSError:
            return True
        text = post.directory + "\n" + source.replace(b"\0", b"").decode(errors="replace")
        # In another encoding, only the ASCII characters of `name` are recognizable.
        pattern = "".join(re.escape(c) if c.isascii() else ".{1,3}" for c in name)
        return re.search(rf"(?<!\w){pattern}(?!\w)", text, re.I) is not None

    def _read_other_post(self, path: str) -> Post:
        file = self.site.content_directory / path
        try:
            if file.stat().st_size > MAX_POST_BYTES:
                return Post(path, is_too_large=True, read_error=f"it is {POST_TOO_LARGE_MESSAGE}")
            source = read_source(file)
        except OSError as error:
            return Post(path, read_error=describe_error(error))
        self._digests[path] = compute_digest(source)
        return self.generator.read_post(path, source).post
