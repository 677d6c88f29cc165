"""Measurements of what Botyard claims."""
