"""The hosts that people have allowed under `ask_first`."""

from botyard.common.hosts import Hosts
from botyard.definitions.grants import Grants
from botyard.store import Store
from botyard.store.records import ANYONE


async def hosts_granted(store: Store, bot: str, connects_as: str, grants: Grants) -> Hosts:
    """As they are now, since an allowed host can be revoked."""
    if not grants.ask_first:
        return Hosts(grants.hosts)
    allowed = await store.read(lambda tx: tx.grants.find(bot=bot, principal=ANYONE, tool=connects_as))
    return Hosts(grants.hosts, frozenset(each.host for each in allowed), connects_as)
