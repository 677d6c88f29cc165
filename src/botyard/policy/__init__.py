"""Who may do what. Everything here returns a decision and does nothing."""
