"""The one graph runner. A run is rows, moved on in the transaction that ends each node."""
