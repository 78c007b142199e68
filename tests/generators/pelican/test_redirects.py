import random

import pytest

from pelican_nbcategory.generators.base import OutputLocation, Redirect
from pelican_nbcategory.generators.pelican.redirects import parse_rule, update_redirects


def create_move(old, new):
    old_location, new_location = (OutputLocation(f"{n}/", f"{n}/index.html") for n in (old, new))
    return Redirect(old_location, new_location)


def parse_rules(text):
    return dict(filter(None, map(parse_rule, (text or "").splitlines())))


@pytest.mark.parametrize("seed", range(20))
def test_update_redirects_leads_every_old_path_to_current_url(seed):
    rng, text, history = random.Random(seed), None, ["a"]
    for _ in range(8):
        name = rng.choice([name for name in ("a", "b c", "100%", "#", "é") if name != history[-1]])
        text = update_redirects(text, [create_move(history[-1], name)], create=True)
        history.append(name)
        assert parse_rules(text) == {f"{n}/index.html": f"{name}/" for n in history if n != name}


def test_update_redirects_without_create_only_follows_moves():
    assert update_redirects(None, [create_move("b", "c")], create=False) is None
    text = update_redirects(None, [create_move("a", "b")], create=True)
    updated = update_redirects(text, [create_move("b", "c")], create=False)
    assert parse_rules(updated) == {"a/index.html": "c/"}
    assert update_redirects(text, [create_move("b", "a")], create=False) is None


def test_update_redirects_preserves_other_lines():
    text = "\ufeff# mine\r\nx.html   y.html  # why\r\nnot a rule\r\n"
    updated = update_redirects(text, [create_move("a", "b")], create=True)
    assert updated == f"{text}a/index.html b/\r\n"
