"""What happens between a message arriving and a reply leaving."""
