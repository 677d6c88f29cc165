"""Approval policies, which can only tighten what the permissions allow."""
