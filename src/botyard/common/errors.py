class BotyardError(Exception):
    """A failure whose message tells a person what is wrong, so it is shown without a traceback."""
