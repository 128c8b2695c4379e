"""Ranking by meaning."""

import numpy as np

from mcplumb_registry.catalog.model import Embed
from mcplumb_registry.catalog.registries import Progress
from mcplumb_registry.catalog.store import Catalog
from mcplumb_registry.catalog.vectors import vectors


def by_meaning(catalog: Catalog, query: str, embed: Embed, on_progress: Progress) -> list[int]:
    return list(np.argsort(-(vectors(catalog, embed, on_progress) @ embed(query))).tolist())
