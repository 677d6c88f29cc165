"""A trigger says when, and its subscriptions say what. Schedules fire by the same code."""
