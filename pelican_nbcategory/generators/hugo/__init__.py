"""The Hugo adapter. Its rules are tested against Hugo 0.162."""
