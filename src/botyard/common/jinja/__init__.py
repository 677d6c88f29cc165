"""What `common.templates` is made of. Importing any of it imports Jinja."""
