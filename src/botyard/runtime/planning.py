"""The first half of a tool call: resolve, validate, decide. Nothing here changes anything."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from typing import Protocol, TypeVar
from urllib.parse import urlsplit

from botyard.common.hosts import host_matches
from botyard.common.secrets import redact
from botyard.common.words import PermissionClass, Role, Verdict
from botyard.definitions.policies import Policy
from botyard.policy.binding import Bound
from botyard.policy.policies import policies_on
from botyard.policy.toolbox import Toolbox
from botyard.policy.verdicts import gravest, payment_verdict, strictest, verdicts
from botyard.runtime.contexts import AtomicContext, CallContext, Forward
from botyard.runtime.facilities import Facilities
from botyard.runtime.hosts import hosts_granted
from botyard.runtime.setup import Setup
from botyard.runtime.step import Step
from botyard.runtime.storage import StoredValues
from botyard.store.records import Call, Conversation, Input
from botyard.tools import AnyTool, Arguments, Scope, ToolError, UnknownTool
from botyard.tools.errors import Refusal
from botyard.tools.storage import Storage
from botyard.tools.tool import as_payments

T = TypeVar("T")


class Caller(Protocol):
    """The turn that makes a call."""

    facilities: Facilities
    setup: Setup
    conversation: Conversation
    input: Input
    scope: Scope

    def commit(self, change: Callable[[Step], T]) -> Awaitable[T]: ...


@dataclass(frozen=True)
class Plan:
    """A call that has been resolved, validated and not refused."""

    tool: AnyTool
    arguments: Arguments
    arguments_json: str
    """As they were given."""
    context: CallContext
    classes: dict[str, PermissionClass]
    verdict: Verdict
    starts_from: str
    asks: str
    """What an approver must be told, if the call needs a yes of its own that no "Always" can give."""
    policies: list[tuple[str, Policy]]
    """Those that it is under, with their keys."""

    @property
    def permission(self) -> PermissionClass:
        return gravest(self.classes.values())

    @property
    def host(self) -> str:
        return ", ".join(self.context.hosts)

    @property
    def atomic(self) -> bool:
        return self.tool.signature.context_type is AtomicContext


async def plan_call(caller: Caller, call: Call) -> Plan:
    """Raises `ToolError` for a call that must not run."""
    # A call that was approved late may belong to an agent that has since handed the chat on.
    scope = replace(caller.scope, agent_id=call.agent)
    if call.agent not in scope.bot.roster:
        raise ToolError(f"The agent '{call.agent}' no longer exists, so its call did not run.")
    toolbox = await caller.setup.ready(scope, caller.facilities)
    target = Forward(_resolve(call.name, toolbox), call.arguments)
    found: list[Verdict] = []
    via: list[AnyTool] = []
    while True:
        tool = target.to.tool
        arguments = tool.signature.validate(target.arguments)
        context = await _context(caller, call, scope, toolbox, target.to)
        tool = tool.as_called(tool, context, arguments)
        found += verdicts(tool, scope, arguments)
        if "deny" in found or not tool.forwards:
            break
        via.append(tool)
        target = tool.apply(context, arguments)

    classes = tool.classes(arguments)
    if tool.hosts_of and "deny" not in found:
        context = replace(context, hosts=tuple(sorted(set(await tool.hosts_of(context, arguments)))))
    if _is_at_a_till(tool, context) and gravest(classes.values()) != "read":
        classes = as_payments(classes)
        found.append(payment_verdict(scope))
    reason = None if "deny" in found else tool.asks(context, arguments)
    asks = (await reason if isinstance(reason, Awaitable) else reason) or ""
    # Guests cannot fill the approvers' chats with requests.
    if "deny" in found or (
        scope.role is Role.GUEST and (asks or any(map(context.reach.awaits, context.hosts)))
    ):
        raise Refusal("denied", f"Denied: {tool.id} may not do this for {context.principal}. It did not run.")
    starts_from = await tool.starts_from(context, arguments) if tool.starts_from else ""
    # A write that its host makes a payment is still a write.
    actions = [*tool.classes(arguments).items(), *classes.items()]
    return Plan(
        tool,
        arguments,
        target.arguments.strip() or "{}",
        context,
        classes,
        strictest(found),
        redact(starts_from),
        asks,
        policies_on(tool, actions, scope, via),
    )


def _is_at_a_till(tool: AnyTool, context: CallContext) -> bool:
    """What an MCP server sends cannot be read, so every host that it is granted counts."""
    tills, hosts = context.setup.default.yard.money.hosts, context.hosts
    if (entry := context.setup.catalog.entries.get(tool.toolset)) and (server := entry.mcp):
        hosts = (urlsplit(server.url).hostname or "",) if server.url else tuple(context.binding.hosts or ())
    return any(host_matches(host, [till]) or host_matches(till, [host]) for host in hosts for till in tills)


def _resolve(name: str, toolbox: Toolbox) -> Bound:
    try:
        return toolbox.find(name)
    except UnknownTool:
        for mount, listing in toolbox.mounts.items():
            if listing.problem and name.startswith(f"{mount.name}__"):
                raise ToolError(
                    f"{mount.name} is not available, so the call did not run: {listing.problem}"
                ) from None
        raise


async def _context(caller: Caller, call: Call, scope: Scope, toolbox: Toolbox, bound: Bound) -> CallContext:
    store, tool = caller.facilities.store, bound.tool
    entry = caller.setup.catalog.entries.get(tool.toolset)
    return CallContext(
        bot=scope.bot.id,
        agent=scope.agent_id,
        principal=caller.input.actor.principal,
        role=scope.role,
        surface=scope.surface,
        conversation_id=call.conversation_id,
        call_id=f"{call.conversation_id}-{call.id}",
        now=caller.facilities.clock.now().astimezone(scope.zone),
        credentials={name: secret.get_secret_value() for name, secret in bound.binding.credentials.items()},
        storage=StoredValues(store, scope.bot.id, tool.toolset) if entry and entry.storage else Storage(),
        reach=await hosts_granted(store, scope.bot.id, tool.connects_as, bound.binding),
        setup=caller.setup,
        scope=scope,
        toolbox=toolbox,
        binding=bound.binding,
        conversation=caller.conversation,
        facilities=caller.facilities,
    )
