"""The vocabulary and small helpers that every layer shares."""
