"""What a bot keeps for later, who may see it, and erasing it."""
