"""A Pelican site, read through Pelican's own readers and the site's own settings."""
