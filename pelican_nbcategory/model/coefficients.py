"""The coefficients that are fitted across blogs. `python -m benchmarks.fit` regenerates them."""

import json
from collections.abc import Mapping
from pathlib import Path

# By model, then by feature name.
Coefficients = Mapping[str, Mapping[str, float]]

COEFFICIENTS_PATH = Path(__file__).with_suffix(".json")
COEFFICIENTS: Coefficients = json.loads(COEFFICIENTS_PATH.read_bytes())
