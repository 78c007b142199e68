"""The language server. It imports pygls, which the `lsp` extra installs."""
