import logging
import traceback

from botyard.common.secrets import redact


def without_secrets(record: logging.LogRecord) -> bool:
    """A logging filter. It folds the traceback into the message, since secrets turn up there too."""
    trace = traceback.format_exception(record.exc_info[1]) if record.exc_info else []
    record.msg = redact("\n".join([record.getMessage(), "".join(trace)]).rstrip())
    record.args = record.exc_info = record.exc_text = None
    return True


def get_logger(name: str) -> logging.Logger:
    """A logger that is safe with whatever handlers a program gives it."""
    logger = logging.getLogger(name)
    logger.addFilter(without_secrets)
    return logger
