"""The providers' SDKs, behind pydantic-ai's model layer. There is a module for each extra."""
