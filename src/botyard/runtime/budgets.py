"""What may follow from one message or firing."""

from typing import Any, Literal, TypeAlias

from botyard.common.words import Address
from botyard.definitions.agents import Limits
from botyard.runtime.outbox import post
from botyard.store import Transaction
from botyard.store.records import Budget, new_id

Allowance: TypeAlias = Literal["model_requests", "handoffs", "bot_messages", "graph_nodes"]


def open_budget(tx: Transaction, limits: Limits, *, session: bool = False, **more: Any) -> Budget:
    requests = limits.session_model_requests if session else limits.model_requests
    return tx.budgets.add(
        Budget(
            id=new_id(),
            model_requests=requests,
            handoffs=limits.handoffs,
            bot_messages=limits.bot_messages,
            graph_nodes=limits.graph_nodes,
            **more,
        )
    )


def spend(tx: Transaction, budget_id: str, allowance: Allowance, tell: Address) -> bool:
    """Take one from a budget. With none left, say so in the chat, once."""
    budget = tx.budgets.get(budget_id)
    if (left := getattr(budget, allowance)) > 0:
        tx.budgets.update(budget, **{allowance: left - 1})
        return True
    if allowance not in budget.told_of:
        tx.budgets.update(budget, told_of=(*budget.told_of, allowance))
        post(tx, tell, f"{used_up(allowance)} Write again if you want me to go on.", budget_id)
    return False


def used_up(allowance: Allowance) -> str:
    return f"This request has used up its budget of {allowance.replace('_', ' ')}."


def mark_outside_content(tx: Transaction, budget_id: str) -> None:
    tx.budgets.update_all({"id": budget_id}, outside_content=True)
