"""One module for each entry in the console's menu."""
