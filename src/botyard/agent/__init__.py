"""The agent loop and its prompts. It knows no platform and no SQL."""
