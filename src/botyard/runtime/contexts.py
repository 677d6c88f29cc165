"""What built-in tools are told, beyond what every tool is."""

from dataclasses import dataclass, field

from botyard.common.hosts import Hosts
from botyard.definitions.agents import Binding
from botyard.policy.binding import Bound
from botyard.policy.toolbox import Toolbox
from botyard.runtime.facilities import Facilities
from botyard.runtime.setup import Setup
from botyard.runtime.step import Step
from botyard.store.records import Call, Conversation
from botyard.tools import Scope, ToolContext


@dataclass(frozen=True, kw_only=True)
class CallContext(ToolContext):
    setup: Setup
    scope: Scope
    toolbox: Toolbox
    binding: Binding
    conversation: Conversation
    facilities: Facilities
    reach: Hosts = field(default_factory=Hosts)
    """Where its grants let it connect."""
    hosts: tuple[str, ...] = ()
    """What the tool's `hosts_of` said when the call was decided on. It must act on no others."""


@dataclass(frozen=True, kw_only=True)
class AtomicContext(CallContext):
    """A tool that takes this runs in the transaction that stores its result, so exactly once."""

    step: Step
    call: Call


@dataclass(frozen=True)
class Forward:
    """What a forwarding tool returns: the call to make in its place."""

    to: Bound
    arguments: str
