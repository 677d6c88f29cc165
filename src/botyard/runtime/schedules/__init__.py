"""Schedules. Each is stored as a trigger, which says when, and one subscription, which says what."""
