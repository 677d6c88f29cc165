"""Real folders: which one a grant means, working in it, and undoing that."""
