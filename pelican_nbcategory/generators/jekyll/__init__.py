"""The Jekyll adapter. Its rules are tested against Jekyll 4.3."""
