"""Text processing: tokenization, term counts by field, keywords and formatting."""
