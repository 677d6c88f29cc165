"""The one search index: keywords, with embeddings whenever there is a model.

`Searcher` does it all for texts that are held in memory. Whoever stores vectors uses its two halves, an
`Embedder` and an `Index`.
"""

from botyard.search.embedder import Embedder
from botyard.search.index import Hit, Index
from botyard.search.searcher import Searcher

__all__ = ["Embedder", "Hit", "Index", "Searcher"]
