"""What the tools and the shell show of a trigger."""

from typing import Any

from botyard.definitions.bots import BotSpec
from botyard.definitions.triggers import TriggerSpec
from botyard.runtime.setup import Setup
from botyard.runtime.triggers.alarm import Alarm
from botyard.store import Transaction
from botyard.store.records import Firing, Trigger


def webhook_path(bot_id: str, name: str) -> str:
    return f"/hooks/{bot_id}/{name}"


def summary(tx: Transaction, setup: Setup, bot: BotSpec, spec: TriggerSpec) -> dict[str, Any]:
    trigger = tx.triggers.first(bot=bot.id, name=spec.id, is_schedule=False)
    last = trigger and tx.firings.last(trigger_id=trigger.id)
    is_on = spec.enabled and (spec.webhook is None or spec.webhook.is_on)
    port = setup.default.yard.public or setup.default.yard.http
    timed = f"cron {spec.cron}" if spec.cron else f"delay {spec.delay}"
    return {
        "when": f"webhook ({spec.webhook.auth})" if spec.webhook else timed,
        "state": "off" if not is_on else trigger.state if trigger else "active",
        "next": _local(trigger, trigger.next_at) if trigger else "",
        "does": ", ".join(f"{each.does} ({each.id})" for each in bot.actions_of(spec.id)),
        "last": last.outcome if last else "",
        "url": f"{port.address}{webhook_path(bot.id, spec.id)}" if spec.webhook else "",
    }


def history(trigger: Trigger, firings: list[Firing]) -> list[dict[str, Any]]:
    return [
        {
            "at": _local(trigger, each.due_at),
            "subscription": each.subscription,
            "key": each.thread_key,
            "outcome": each.outcome,
            "result": each.result,
        }
        for each in firings
    ]


def _local(trigger: Trigger, moment: Any) -> str:
    return moment.astimezone(Alarm(trigger).timing.zone).isoformat(timespec="seconds") if moment else ""
