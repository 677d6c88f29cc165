"""How fast and how big a yard is, beside a bare relay. Run it with `make bench`."""
