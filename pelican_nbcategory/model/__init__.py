"""Term counts and labels to probabilities, explanations and metrics. Depends on NumPy only."""
