"""Find label errors in rendered posts, with the Python API or with scikit-learn and cleanlab.

Each runs in its own process and imports only its own libraries, so import time is included.

    python -m benchmarks.rendered ours|peer POSTS.json
"""

import html
import json
import re
import sys
from collections import Counter
from pathlib import Path
from typing import Any

lazy import numpy as np
lazy from cleanlab.filter import find_label_issues
lazy from sklearn.feature_extraction.text import TfidfVectorizer
lazy from sklearn.linear_model import LogisticRegression
lazy from sklearn.model_selection import cross_val_predict

lazy from pelican_nbcategory import Classifier, Document


def run_nbcategory(posts: list[Any]) -> None:
    documents = [Document(body, title, tags, is_html=True) for title, _, tags, body in posts]
    Classifier().fit(documents, [post[1] for post in posts]).suspicions()


def run_peer(posts: list[Any]) -> None:
    texts = [
        html.unescape(re.sub(r"<[^>]*>", " ", " ".join([title, *tags, body])))
        for title, _, tags, body in posts
    ]
    labels = np.unique([post[1] for post in posts], return_inverse=True)[1]
    features = TfidfVectorizer(sublinear_tf=True).fit_transform(texts)
    model = LogisticRegression(alpha=0.1, class_weight="balanced")
    probabilities = cross_val_predict(model, features, labels, cv=5, method="predict_proba")
    find_label_issues(labels, probabilities, n_jobs=1)


if __name__ == "__main__":
    all_posts = json.loads(Path(sys.argv[2]).read_bytes())
    sizes = Counter(post[1] for post in all_posts)
    {"ours": run_nbcategory, "peer": run_peer}[sys.argv[1]](
        [p for p in all_posts if sizes[p[1]] > 1]
    )
