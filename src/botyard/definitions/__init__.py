"""What the YAML may say, and how it is loaded."""
