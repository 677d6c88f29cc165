"""Making a prompt of what comes with a message: files, a quote, a thread's earlier messages."""
