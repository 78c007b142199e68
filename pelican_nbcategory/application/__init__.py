"""Use cases and policies that the entry points share."""
