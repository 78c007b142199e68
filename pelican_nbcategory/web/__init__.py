"""The workbench: a local web application for reviewing and reorganizing an archive."""
