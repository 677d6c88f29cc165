"""The machines that `botyard connect` joins to a yard."""
