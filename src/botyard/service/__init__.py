"""The yard from outside: the tool service, the event stream, the HTTP API, A2A and the console."""
