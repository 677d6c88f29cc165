import secrets

_UNMISTAKABLE = "23456789abcdefghjkmnpqrstuvwxyz"


def new_id(length: int = 14) -> str:
    """Random, and easy for a person to read out and type."""
    return "".join(secrets.choice(_UNMISTAKABLE) for _ in range(length))
