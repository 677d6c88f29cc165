"""`botyard connect`."""


def connect(url: str) -> None:
    """Offer this machine to a yard."""
    raise NotImplementedError
