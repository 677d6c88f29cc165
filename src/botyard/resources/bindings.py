"""Changing one of an agent's bindings, so that it gains and loses only what was asked."""

from collections.abc import Callable, Collection
from typing import Any

from botyard.common.errors import BotyardError
from botyard.common.names import suggest
from botyard.policy.binding import Binder
from botyard.policy.choices import Slot, bindable, has_settings, slots
from botyard.resources.changes import Change
from botyard.resources.finding import Found
from botyard.resources.kinds import BOT, KINDS
from botyard.resources.values import in_full, patched, shape_at
from botyard.tools import Listing, Mount


class Bindings:
    """A binding is named by its stamp, so one that was edited since it was shown is not found."""

    def __init__(self, change: Change) -> None:
        loaded = change.view.loaded
        if loaded.errors:
            errors = "\n".join(map(str, loaded.errors))
            raise BotyardError(f"Nothing was changed, as the yard has problems to mend first:\n{errors}")
        self._change = change
        self._agent = change.view.named(change.kind, change.bot, change.name)[0]
        bot = loaded.definitions.bots[self._agent.home.bot].spec
        self._binder = Binder(bot.id, bot.roster[change.name], loaded.catalog)

    def bind(self, toolset: str) -> str:
        binder, catalog = self._binder, self._binder.catalog
        if toolset not in catalog:
            raise BotyardError(f"There is no toolset '{toolset}'. {suggest(toolset, catalog)}")
        if toolset not in bindable(binder):
            raise BotyardError(f"{self._change.name} has {toolset} already. Tick the tools that it lacks.")
        # Of two bindings with a tool the later counts, and it would lose the earlier's hosts or folder.
        priorities = [
            each.priority
            for each in binder.bindings()
            if has_settings(each) and catalog.parts(each.id).keys() & catalog.parts(toolset)
        ]
        new = {"id": toolset, "priority": str(min(priorities) - 1)} if priorities else toolset
        return self._list([*self._written(), new])

    def unbind(self, stamp: str) -> str:
        slot = self._slot(stamp)
        if self._is_implied:
            return self._list([each for each in self._written() if each["id"] != slot.binding.id])
        found = self._found(slot)
        if len(self._binder.bindings()) == 1 and self._agent.value.get("toolsets") is None:
            self._change.view.tx.resources.delete(bot=found.home.bot, kind="binding", name=found.name)
            return self._list([])  # Or else the default tools would take its place.
        return self._change.remove(found)

    def choose(self, stamp: str, ticked: Collection[str], listing: Callable[[Mount], Listing]) -> str:
        self._binder.listing = listing
        slot = self._slot(stamp)
        tools = slot.tools_for(ticked)
        return "" if tools == slot.binding.tools else self._patch(slot, {"tools": tools})

    def choose_all(self, stamp: str) -> str:
        return self._patch(self._slot(stamp), {"tools": None})

    def revoke_host(self, stamp: str, host: str) -> str:
        """The last leaves an empty list, since no list at all would admit any host."""
        slot = self._slot(stamp)
        if host not in (hosts := slot.granted.hosts or []):
            raise BotyardError(f"{slot.binding.id} is not granted {host}. Reload the page.")
        return self._patch(slot, {"hosts": [each for each in hosts if each != host]})

    def revoke_folder(self, stamp: str) -> str:
        slot, catalog = self._slot(stamp), self._binder.catalog
        toolset, homes = slot.binding.id, catalog.parts(slot.binding.id)
        entries = [catalog.entries[each] for each in (toolset, *homes) if each in catalog.entries]
        if shared := next((each.folder for each in entries if each.folder), None):
            raise BotyardError(
                f"The catalog grants {shared} to every agent with {toolset}. Unbind it, or change that."
            )
        fields: dict[str, Any] = {"folder": None, "access": None}
        for mount in slot.mounts:
            is_program = mount.entry.mcp and mount.entry.mcp.command
            if is_program and not mount.grants.limits_hosts:
                fields["hosts"] = []  # With no grant at all it would leave its sandbox.
        return self._patch(slot, fields)

    @property
    def _is_implied(self) -> bool:
        return self._binder.agent.toolsets is None

    def _slot(self, stamp: str) -> Slot:
        if slot := next((each for each in slots(self._binder) if each.stamp == stamp), None):
            return slot
        raise BotyardError("That binding was edited meanwhile, and is left as it is. Reload the page.")

    def _found(self, slot: Slot) -> Found:
        change = self._change
        at = ("toolsets",) if change.kind is BOT else ("agents", change.name, "toolsets")
        everything = change.view.all(KINDS["binding"], change.bot)
        own = [each for each in everything if (each.at, each.own) == (at, slot.binding.id)]
        if slot.nth >= len(own):
            raise BotyardError(f"{slot.binding.id} is bound through a ${{NAME}}. Edit it by hand.")
        return own[slot.nth]

    def _patch(self, slot: Slot, fields: dict[str, Any]) -> str:
        if self._is_implied:
            shape = shape_at(self._agent.shape, "toolsets")
            return self._list(
                [
                    patched(each, fields, shape) if each["id"] == slot.binding.id else each
                    for each in self._written()
                ]
            )
        found = self._found(slot)
        written = in_full(found.value, found.shape)
        for key in (key for key, new in fields.items() if new and "${" in str(written.get(key))):
            raise BotyardError(
                f"The {key} of {slot.binding.id} are written with a ${{NAME}}. Edit them by hand."
            )
        return self._change.put(found, patched(found.value, fields, found.shape))

    def _written(self) -> list[Any]:
        """The list in the agent's own home or, if it has none, its default tools spelled out."""
        if self._is_implied:
            return [{"id": each.binding.id, "tools": each.binding.tools} for each in slots(self._binder)]
        written = self._agent.value.get("toolsets") or []
        return written if isinstance(written, list) else [written]

    def _list(self, bindings: list[Any]) -> str:
        return self._change.put(self._agent, self._agent.value | {"toolsets": bindings})
