"""Posts, terms and labels, independent of any generator."""
