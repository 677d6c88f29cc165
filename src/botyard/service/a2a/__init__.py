"""Bots as A2A agents. Only this package's modules import the SDK's server."""
