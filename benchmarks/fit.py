"""Refit every coefficient on a directory of blogs, and rewrite model/coefficients.json.

python -m benchmarks.fit BLOGS [--output FILE]
"""

import argparse
import json
from pathlib import Path

from pelican_nbcategory.model.coefficients import COEFFICIENTS_PATH, Coefficients

from .fit_classifier import ClassifierFitter
from .fit_clustering import fit_clustering_coefficients
from .fit_multilabel import fit_membership_coefficients
from .fit_tags import fit_tag_coefficients
from .related import fit_related_coefficients, load_linked_blogs
from .sites import list_site_directories, read_site
from .trials import prepare_blogs

DECIMALS = 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("blogs", type=Path, help="a directory with one subdirectory per blog")
    parser.add_argument("--output", type=Path, default=COEFFICIENTS_PATH)
    arguments = parser.parse_args()
    directories = list_site_directories(arguments.blogs)
    if len(directories) < 2:
        parser.error(f"blogs must have at least 2 sites, got {len(directories)}")
    sites_by_name = {directory.name: read_site(directory) for directory in directories}
    sites = list(sites_by_name.values())
    coefficients = dict(ClassifierFitter(prepare_blogs(sites_by_name)).fit_coefficients())
    coefficients["membership"] = fit_membership_coefficients(sites, coefficients)
    coefficients["tags"] = fit_tag_coefficients(sites)
    coefficients |= fit_clustering_coefficients(sites)
    coefficients["related"] = fit_related_coefficients(load_linked_blogs(arguments.blogs))
    write_coefficients(coefficients, arguments.output)


def write_coefficients(coefficients: Coefficients, path: Path) -> None:
    rounded = {
        section: {name: round(value, DECIMALS) for name, value in values.items()}
        for section, values in sorted(coefficients.items())
    }
    path.write_text(json.dumps(rounded, indent=2) + "\n", "utf-8")


if __name__ == "__main__":
    main()
