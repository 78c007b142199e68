"""In-memory posts of a generator that nests categories."""

from in_memory import make_post


def make_nested_posts(topic, names, post_count):
    posts = []
    for number in range(post_count):
        post, text = make_post(f"{topic}-{'-'.join(names)}{number}.md", topic, *names)
        terms = tuple(term._replace(is_nested="/" in term.name) for term in post.categories)
        posts.append((post._replace(categories=terms), text))
    return posts
