from collections.abc import Iterable
from difflib import get_close_matches

LISTED = 12


def suggest(name: str, valid: Iterable[str]) -> str:
    """A sentence to follow "unknown name": the nearest valid one or, with none near, the choices."""
    choices = sorted(set(valid))
    if near := get_close_matches(name.lower(), choices, n=1):
        return f"Did you mean '{near[0]}'?"
    if not choices:
        return "There are none to choose from."
    return f"Choose from: {', '.join(choices[:LISTED])}{', …' if len(choices) > LISTED else '.'}"
