"""Work out whether SNS may use the KMS key of a queue."""

from __future__ import annotations

from snsfilter.base.text import quoted
from snsfilter.sns import access
from snsfilter.sns.access import AccessRequest, DenialCause
from snsfilter.sns.arn import last_element
from snsfilter.sns.symbols import all_of, untagged
from snsfilter.sources.documents.nodes import Node
from snsfilter.sources.obstacles import Answer, Barrier, Obstacle
from snsfilter.sources.references import Mention, StackMember
from snsfilter.sources.resources import Kind, Reference, Resource
from snsfilter.sources.symbolic import Symbolic


def key_answer(
    symbolic: Symbolic, member: StackMember, node: Node | None, sending: AccessRequest, queue: str
) -> Answer:
    """`node` gives the key, and `queue` is what to call its queue."""
    if not (found := _key_of(symbolic, member, node)):
        return False
    holder, key = found
    written = key.value("KeyPolicy")
    policy = symbolic.document(holder, written) if written else {}
    verdicts = access.to_key(policy, sending)
    for denial in (each.denial for each in verdicts if each.denial):
        is_denied = denial.cause is DenialCause.EXPLICIT_DENY
        if not is_denied and any(_may_be_granted(symbolic, e, key) for e in {member, holder}):
            return False
        why = str(denial) if written else "it has the default policy, which leaves SNS out"
        text = f"SNS may not use {quoted(key.address)}, the key of {queue}: {why}"
        # What the source does not show may give a key its first policy.
        return Obstacle(Barrier.DENY if is_denied else Barrier.KEY_POLICY, text, bool(written), key)
    is_allowed = all_of(each.allowed for each in verdicts)
    return bool(is_allowed) and not symbolic.references.is_inferred(member, node)


def _key_of(
    symbolic: Symbolic, member: StackMember, node: Node | None
) -> tuple[StackMember, Resource] | None:
    """Given as itself or by an alias."""

    def follow(given: Node | None) -> Mention | None:
        is_open = symbolic.needs_a_guess(member, given)
        return None if is_open else symbolic.references.follow(member, given, Kind.KEY)

    mention = follow(node)
    if mention and not mention.resource:
        name = last_element(untagged(symbolic.text(member, node))[0])
        for alias in member.deployment.resources(Kind.KEY_ALIAS):
            is_referred = isinstance(node, Reference) and node.name == alias.address
            called = symbolic.text(member, alias.value("AliasName"))
            if alias.exists is True and (is_referred or name == called):
                mention = follow(alias.value("TargetKeyId"))
    if mention and mention.resource and mention.resource.exists:
        return mention.member, mention.resource
    return None


def _may_be_granted(symbolic: Symbolic, member: StackMember, key: Resource) -> bool:
    """A grant lets its grantee in, whatever the key's policy leaves out."""
    for grant in member.deployment.resources(Kind.KEY_GRANT):
        if grant.exists and access.may_be_sns(
            symbolic.text(member, grant.value("GranteePrincipal"))
        ):
            granted = _key_of(symbolic, member, grant.value("KeyId"))
            if granted is None or granted[1] is key:
                return True
    return False
