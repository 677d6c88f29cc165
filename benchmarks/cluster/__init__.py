"""Several nodes on PostgreSQL: what survives their faults, and how many turns they run."""
