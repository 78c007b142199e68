"""Adapters that read posts, terms and URLs as Pelican, Hugo or Jekyll does."""
