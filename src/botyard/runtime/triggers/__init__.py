"""Triggers and their subscriptions."""
