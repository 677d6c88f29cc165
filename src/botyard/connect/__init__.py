"""What `botyard connect` runs on an owner's machine. It needs no yard's folder."""
