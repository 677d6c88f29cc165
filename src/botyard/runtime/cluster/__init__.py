"""Several nodes that serve one yard."""
