"""Who may approve a call."""

from collections.abc import Collection, Mapping, Sequence

from botyard.common.words import LOCAL, PermissionClass
from botyard.definitions.bots import ApprovalRule, BotSpec
from botyard.policy.verdicts import gravest, most_specific


def approval_rule(bot: BotSpec, names: Sequence[str], classes: Mapping[str, PermissionClass]) -> ApprovalRule:
    """The bot's rule, with whatever `approvals.tools` says differently for this call."""
    gravest_first = sorted(classes, key=lambda action: classes[action] != gravest(classes.values()))
    for action in gravest_first:
        if special := most_specific(bot.approvals.tools, names, action, classes[action]):
            return bot.approvals.model_copy(
                update={key: getattr(special, key) for key in special.model_fields_set}
            )
    return bot.approvals


def approvers(rule: ApprovalRule, bot: BotSpec, yard_owners: Collection[str], requester: str) -> list[str]:
    everyone = dict.fromkeys([*rule.by, *bot.owners, *yard_owners, LOCAL])
    return [principal for principal in everyone if rule.own_requests or principal != requester]
