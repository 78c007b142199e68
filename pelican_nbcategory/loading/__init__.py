"""Load a site's posts and term counts, and read only the files that the cache does not cover."""
