"""Finding the history that is past its time, a batch at once.

What goes is a request: all that shares the budget of one message or firing, in every conversation that it
reached. So a call never loses its reply, nor a reply its prompt. A conversation that is no chat goes once it
has no turn left.
"""

from botyard.store.retention.finding import next_batch

__all__ = ["next_batch"]
