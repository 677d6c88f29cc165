"""The operator's pages. Only `links` is light enough to import at every start."""
