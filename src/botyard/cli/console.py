"""`botyard console`."""

from botyard.cli.app import HERE, Directory, in_yard


def console(directory: Directory = HERE) -> None:
    """Print a new link that signs you in to the running yard's console."""
    from botyard.service.console.links import sign_in_link

    print(in_yard(directory, sign_in_link))
