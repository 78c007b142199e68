"""Score tag suggestions, with the coefficients refitted without the blog being scored.

    python -m benchmarks.tags DIRECTORY

Each blog's tagged posts are split into 5 folds, and each fold becomes drafts with no tags. Only
tags that at least two posts have are expected.
"""

import argparse
import random
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from pelican_nbcategory.analysis.tag_suggestions import TagSuggester
from pelican_nbcategory.content.posts import Site

from .fit_tags import collect_samples, fit_samples
from .multilabel import FOLD_COUNT, print_score_table
from .sites import list_site_directories, read_site

MIN_TAGGED_POSTS = 50
MIN_REPEATED_TAGS = 8


def score_tags(site: Site, coefficients: Mapping[str, float]) -> dict[str, float] | None:
    """Return None if the blog has too few tags to score."""
    tagged = TagSuggester(site).training_indices
    post_counts = Counter(tag.key for index in tagged for tag in site.posts[index].tags)
    repeated_keys = {key for key, post_count in post_counts.items() if post_count > 1}
    if len(tagged) < MIN_TAGGED_POSTS or len(repeated_keys) < MIN_REPEATED_TAGS:
        return None
    keys_by_name = {tag.name: tag.key for post in site.posts for tag in post.tags}
    order = random.Random(0).sample(tagged, len(tagged))
    first_hits, recalls, confident_hits, expected_count = [], [], [], 0
    for fold in range(FOLD_COUNT):
        posts, test_indices = list(site.posts), order[fold::FOLD_COUNT]
        for index in test_indices:
            posts[index] = posts[index]._replace(status="draft", tags=())
        suggester = TagSuggester(replace(site, posts=posts), coefficients=coefficients)
        for index, tags in zip(test_indices, suggester.suggest_tags(test_indices), strict=True):
            if expected := repeated_keys.intersection(tag.key for tag in site.posts[index].tags):
                hits = [keys_by_name[suggestion.tag] in expected for suggestion in tags]
                first_hits.append(any(hits[:1]))
                recalls.append(sum(hits) / len(expected))
                confident_hits += [h for h, tag in zip(hits, tags, strict=True) if tag.confident]
                expected_count += len(expected)
    return {
        "first": fmean(first_hits),
        "recall@5": fmean(recalls),
        "confident": sum(confident_hits) / expected_count,
        "precision": fmean(confident_hits or [1]),
    }


def print_scores(sites: Mapping[str, Site]) -> None:
    samples = {name: collect_samples([site]) for name, site in sites.items()}
    scores_by_site = {}
    for name, site in sites.items():
        others = [sample for other in sites if other != name for sample in samples[other]]
        if samples[name] and (scores := score_tags(site, fit_samples(others))):
            scores_by_site[name] = scores
    print_score_table(scores_by_site)


def main() -> None:
    parser = argparse.ArgumentParser(description="Score tag suggestions.")
    parser.add_argument("directory", type=Path, help="has one subdirectory per blog")
    directories = list_site_directories(parser.parse_args().directory)
    print_scores({directory.name: read_site(directory) for directory in directories})


if __name__ == "__main__":
    main()
