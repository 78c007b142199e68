- id: nbcategory
  name: check post categories
  description: Runs in the site's own environment, where its plugins and extensions are.
  entry: nbcategory check
  language: system
  files: &posts (?i)\.(md|markdown|mkdn?|mk?down|mdx|qmd|textile|pandoc|pdc|rst|html?|ad|adoc|asciidoc|org|ipynb)$
  require_serial: true
  verbose: true

- id: nbcategory-isolated
  name: check post categories
  description: Runs in an environment of its own. List reader plugins in additional_dependencies.
  entry: nbcategory check
  language: python
  files: *posts
  require_serial: true
  verbose: true
