"""An `Audit` as HTML, JSON and terminal text. Computes nothing."""
