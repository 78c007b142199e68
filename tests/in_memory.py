"""In-memory sites, for quick tests of the audit's rules."""

from pathlib import Path

from blog import CATEGORY_SIZES, generate_text

from pelican_nbcategory.analysis.audit import run_audit
from pelican_nbcategory.analysis.verdicts import PostAuditor
from pelican_nbcategory.content.posts import Post, Site
from pelican_nbcategory.content.taxonomy import Term
from pelican_nbcategory.model.sparse import Corpus
from pelican_nbcategory.settings import Settings
from pelican_nbcategory.text.fields import FIELD_NAMES, Document, count_fields


def make_post(path, topic, *categories, text=None, **fields):
    """Return a (post, HTML body) pair. `fields` override those of `Post`."""
    terms = tuple(Term(name, name.lower().strip("#+")) for name in categories)
    defaults = {
        "title": path,
        "status": "published",
        "lang": "en",
        "is_blank": False,
        "category_origin": "header" if terms else "default",
    }
    body = generate_text(topic, path) if text is None else text
    return Post(path, categories=terms, **defaults | fields), body


def make_labeled_posts(sizes=CATEGORY_SIZES):
    return [
        make_post(f"{topic}{number}.md", topic, topic)
        for topic, size in sizes.items()
        for number in range(size)
    ]


def make_site(posts):
    counts = (count_fields(Document(body, is_html=True)) for _, body in posts)
    corpus = Corpus.from_counts(FIELD_NAMES, counts)
    return Site("Test", Path("missing"), [post for post, _ in posts], corpus, [""] * len(posts))


def make_auditor(posts, **settings):
    return PostAuditor(make_site(posts), Settings(**settings))


def make_audit(posts, **settings):
    return run_audit(make_auditor(posts, **settings))


def audit_last_post(*extra_posts, base=None, **settings):
    """Audit `base` followed by `extra_posts`, and return the last post's result."""
    posts = [*(make_labeled_posts() if base is None else base), *extra_posts]
    return make_audit(posts, **settings).posts[-1]
