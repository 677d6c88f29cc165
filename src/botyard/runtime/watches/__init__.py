"""Waiting for the files in a workspace to change."""
