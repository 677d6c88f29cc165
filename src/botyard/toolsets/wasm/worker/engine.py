"""What compiling and running share."""

from wasmtime import Config, Engine, WasmtimeError


class Failed(Exception):
    """The job cannot be done, for a reason that is fit to show."""


def new_engine() -> Engine:
    config = Config()
    config.consume_fuel = True
    config.cranelift_opt_level = (
        "none"  # A toolchain has done that, and to repeat it takes half as long again.
    )
    return Engine(config)


def cause_of(error: WasmtimeError) -> str:
    """Without the backtrace that comes before it."""
    return " ".join(str(error).rpartition("Caused by:")[2].split())[:500]
