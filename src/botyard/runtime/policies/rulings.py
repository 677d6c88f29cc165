"""Putting a call to its policies, and recording what they say."""

from dataclasses import replace
from hashlib import sha256

from botyard.common.secrets import redact
from botyard.common.words import Role
from botyard.definitions.policies import Policy
from botyard.policy.policies import Opinion, failure
from botyard.runtime.planning import Caller, Plan
from botyard.runtime.policies.document import document
from botyard.runtime.policies.judge import judge
from botyard.runtime.policies.rego import Rego
from botyard.runtime.step import Step
from botyard.store.records import Call, Ruling

LONGEST_REASON = 300


async def objections(caller: Caller, call: Call, plan: Plan) -> list[Ruling]:
    """The rulings that do not allow the call. A denial is the last, as it ends the matter."""
    found = []
    for key, policy in plan.policies:
        ruling = await _ruling(caller, call, plan, key, policy)
        if ruling.verdict != "allow":
            found.append(ruling)
        if ruling.verdict == "deny":
            break
    return found


def denial(ruling: Ruling) -> str:
    return f"Denied by the policy on {ruling.key}, so {ruling.tool} did not run. {ruling.reason}".strip()


async def _ruling(caller: Caller, call: Call, plan: Plan, key: str, policy: Policy) -> Ruling:
    """A call is checked again after an approval or a crash. Only a judge's ruling is then taken as it was."""
    subject = (policy.model_dump_json(), plan.tool.id, plan.host, plan.starts_from, plan.context.role.value)
    digest = sha256(repr(subject).encode()).hexdigest()[:16]
    earlier = await caller.facilities.store.read(lambda tx: tx.rulings.last(call_id=call.id, digest=digest))
    if earlier and policy.judge:
        return earlier

    opinion = await _opinion(caller, plan, policy)
    # Guests cannot fill the approvers' chats with requests.
    if opinion.verdict == "ask" and plan.context.role is Role.GUEST:
        reason = f"It needs approval, which a guest cannot ask for. {opinion.reason}"
        opinion = replace(opinion, verdict="deny", reason=reason)
    if earlier and earlier.verdict == opinion.verdict:
        return earlier

    def record(step: Step) -> Ruling:
        ruling = step.tx.rulings.add(
            Ruling(
                bot=plan.context.bot,
                agent=call.agent,
                conversation_id=call.conversation_id,
                call_id=call.id,
                principal=plan.context.principal,
                tool=plan.tool.id,
                key=key,
                policy=f"rego {policy.rego_file}" if policy.rego_file else policy.kind,
                digest=digest,
                verdict=opinion.verdict,
                reason=_one_line(opinion.reason),
                failed=opinion.failed,
                created_at=step.tx.now,
            )
        )
        about = {"call": call.id, "ruling": ruling.id, "tool": ruling.tool, "verdict": ruling.verdict}
        step.tx.emit("policy.ruled", step.conversation, policy=policy.kind, **about)
        return ruling

    return await caller.commit(record)


async def _opinion(caller: Caller, plan: Plan, policy: Policy) -> Opinion:
    if policy.approval:
        return Opinion("ask")
    try:
        call = document(plan)
    except ValueError:
        return failure("The arguments cannot be written as JSON.")
    if policy.rego:
        source = caller.setup.rego[policy.rego] if policy.rego_file else policy.rego
        return await caller.facilities.get(Rego).opinion(source, call)
    return await judge(caller, plan, policy, call)


def _one_line(reason: str) -> str:
    """A reason may quote the arguments, which anybody may have written."""
    text = " ".join("".join(each if each.isprintable() else " " for each in redact(reason)).split())
    return text if len(text) <= LONGEST_REASON else f"{text[:LONGEST_REASON]}…"
