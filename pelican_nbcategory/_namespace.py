"""The wheel ships this as `pelican.plugins.nbcategory`, where Pelican looks for plugins."""

from pelican_nbcategory import register

__all__ = ["register"]
