"""What the `harness` tools and `botyard harness` both do."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

from botyard.common.errors import BotyardError
from botyard.common.threads import in_thread
from botyard.definitions.bundles.layout import harness_folders
from botyard.definitions.bundles.lock import Lock
from botyard.resources.copies import refuse_if_copied
from botyard.resources.harnesses import facts, fetching, merging
from botyard.resources.harnesses.describing import describe, details, row
from botyard.resources.harnesses.places import Place
from botyard.resources.harnesses.proposals import Proposal, state_of
from botyard.resources.harnesses.trials import Trial, TrialLoader, refuse
from botyard.resources.harnesses.unpacking import check_url
from botyard.store import Store

T = TypeVar("T")
Overrides = Mapping[str, Any]

_INHERITS = "takes over the chats, memory, files, logins and tokens that a removed bot left under its id"


@dataclass(frozen=True)
class Harnesses:
    """For one who owns the yard. Every refusal is a `BotyardError`, and leaves the yard as it was."""

    _loader: TrialLoader
    _store: Store
    _principal: str

    async def list(self) -> list[dict[str, Any]]:
        return await in_thread(
            lambda: [row(self._place(name)) for name in harness_folders(self._loader.code)]
        )

    async def get(self, name: str) -> dict[str, Any]:
        return await in_thread(partial(details, self._place(name), self._loader, self._loader.load()))

    async def register(self, name: str, url: str, ref: str | None = None) -> str:
        check_url(url, ref)
        place, lock = self._place(name), Lock(url=url, ref=ref or None)

        def record() -> None:
            if not place.folder.exists():
                with place.incoming(merging.Merge({}), lock) as folder:
                    place.swap(folder)
            elif name not in harness_folders(place.root):
                raise BotyardError(f"{place.shown} is in the way. Move it, or choose another name.")
            elif not (known := place.lock()).commit:  # As after a mistyped URL.
                place.write_lock(lock)
            elif (known.url, known.ref) != (lock.url, lock.ref):
                raise BotyardError(
                    f"'{name}' is installed from another URL or ref. Update it, or choose another name."
                )

        await self._change(place, record)
        return f"Registered {name}. Fetch it to see what it holds."

    async def update(self, name: str, url: str | None = None, ref: str | None = None) -> str:
        """What is not given stays. An empty ref means the repository's own branch."""
        if url is None and ref is None:
            raise BotyardError("Give a new URL, a new ref or both.")
        place = self._place(name)

        def record() -> Lock:
            old = place.lock()
            new = old.model_copy(
                update={"url": url or old.url, "ref": old.ref if ref is None else ref or None}
            )
            check_url(new.url, new.ref)
            place.write_lock(new)
            return new

        lock = await self._change(place, record)
        then = "sync" if lock.commit else "install"
        return f"{name} now follows {lock.ref or 'HEAD'} of {lock.url}. Next, fetch and {then} it."

    async def fetch(self, name: str) -> str:
        """Returns the commit."""
        return await fetching.fetch(self._place(name), self._loader.load().definitions.env)

    async def show(self, name: str, commit: str) -> str:
        """What an install or a sync of the fetched commit would do."""
        proposal = await self._propose(self._place(name), commit, {})
        return f"{name} is at {commit} already." if proposal.verb == "change" else describe(proposal)

    async def install(
        self, name: str, commit: str, overrides: Overrides, into: str | None = None
    ) -> Proposal:
        """This, `sync` and `update_overrides` change nothing, until their proposal is given to `apply`."""
        place = self._place(name)
        if (await place.exclusively(place.lock)).commit:
            raise BotyardError(f"{name} is installed already. To move it to another commit, fetch and sync.")
        return _sound(await self._propose(place, commit, overrides, into))

    async def sync(self, name: str, commit: str, overrides: Overrides) -> Proposal:
        return _sound(await self._propose(await self._installed(name), commit, overrides))

    async def update_overrides(self, name: str, overrides: Overrides) -> Proposal:
        if not overrides:
            raise BotyardError("Give the overrides to change.")
        return _sound(await self._propose(await self._installed(name), None, overrides))

    async def apply(self, proposal: Proposal) -> str:
        name, commit = proposal.place.name, proposal.new.commit
        if proposal.old == proposal.new:
            return f"Nothing was changed, as {name} is at {commit} with those overrides already."
        warnings = await self._change(
            proposal.place, partial(proposal.apply, self._loader, self._loader.load())
        )
        await self._emit(proposal.verb, name, commit=commit)
        done = {
            "install": f"Installed {name} at {commit}, in {proposal.place.shown}.",
            "sync": f"Synced {name} to {commit}.",
            "change": f"Changed the overrides of {name}.",
        }
        return "\n".join([done[proposal.verb], *proposal.notes, *warnings])

    async def uninstall(self, name: str, *, discard_edits: bool = False) -> str:
        place, before = self._place(name), self._loader.load()

        def remove() -> Trial:
            edits = merging.edits_in(place.existing())
            trial = Trial(place, None, before, self._loader.try_harness(name, None, run_code=True))
            refuse(trial.news(warnings=False), f"the yard still needs {name}")
            lost = [
                facts.one_line(f"{place.shown}/{file} ({how})")
                for file, how in edits.items()
                if how != "deleted"
            ]
            why = "these edits would be lost. Copy what you need, then uninstall with discard-edits"
            refuse([] if discard_edits else lost, why)
            place.remove()
            return trial

        trial = await self._change(place, remove)
        await self._emit("uninstall", name)
        gone = ", ".join(each for each in before.definitions.bots if each not in trial.after.definitions.bots)
        paused = [f"The stored chats and schedules of {gone} are kept. None will run."] if gone else []
        return "\n".join([f"Uninstalled {name}.", *paused, *trial.news(warnings=True)])

    def _place(self, name: str) -> Place:
        return Place(self._loader.code, name)

    async def _change(self, place: Place, work: Callable[[], T]) -> T:
        await self._store.read(lambda tx: refuse_if_copied(tx, place.root))
        return await place.exclusively(work)

    async def _installed(self, name: str) -> Place:
        place = self._place(name)
        if not (await place.exclusively(place.lock)).commit:
            raise BotyardError(f"{name} is not installed. Install it, which takes overrides too.")
        return place

    async def _propose(
        self, place: Place, commit: str | None, overrides: Overrides, into: str | None = None
    ) -> Proposal:
        """With no commit, the files stay as they are."""
        before = self._loader.load()
        old, state = await place.exclusively(lambda: (place.lock(), state_of(place)))
        sums, local = await place.exclusively(
            lambda: (merging.sums_in(place.folder), merging.files_in(place.folder))
        )
        commit = old.commit if commit is None else await fetching.fetched(place, old, commit)
        if commit == old.commit:
            contents = merging.unchanged(sums, local)
        else:
            upstream = await place.exclusively(partial(merging.files_in, place.cache / str(commit)))
            contents = await merging.merge(
                sums, local, upstream, partial(fetching.installed, place, old, before.definitions.env)
            )
        draft = Proposal(
            place, old, old.model_copy(update={"commit": commit, "into": into or old.into}), contents, state
        )
        proposal = await place.exclusively(partial(draft.tried, self._loader, before, overrides))
        heirs = await self._store.read(lambda tx: [bot for bot in proposal.new_bots if tx.has_data_of(bot)])
        inherited = (facts.Fact("Stored data", _INHERITS, bot) for bot in heirs)
        return replace(proposal, gains=[*inherited, *proposal.gains])

    async def _emit(self, verb: str, name: str, **details: str | None) -> None:
        await self._store.write(
            lambda tx: tx.emit(f"harness.{verb}", name=name, by=self._principal, **details)
        )


def _sound(proposal: Proposal) -> Proposal:
    refuse(proposal.errors)
    return proposal
