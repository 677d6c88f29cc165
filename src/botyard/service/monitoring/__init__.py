"""What an operator's tools read: probes, metrics and traces."""
