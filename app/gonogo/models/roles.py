"""Each role's model, whether or not its key is set."""

from collections.abc import Iterable
from dataclasses import dataclass

from gonogo.models.resolve import Resolver
from gonogo.spec.agent import Agent
from gonogo.spec.base import Tier
from gonogo.spec.model import Model
from gonogo.spec.registry import Role
from gonogo.spec.routing import JUDGE, ROUTER


@dataclass(frozen=True)
class Assignment:
    role: str
    tier: Tier
    model: Model
    fallback: tuple[Model, ...]


def assignments(resolver: Resolver, agents: Iterable[Agent]) -> list[Assignment]:
    """Agents that share a role and ask for different tiers give it one line each."""
    registry = resolver.registry
    asked: list[tuple[str, Tier]] = [(ROUTER, "fastest"), (JUDGE, "balanced")]
    asked += [(agent.registry_role, agent.model) for agent in agents]
    found = {}
    for name, own_tier in asked:
        role = registry.roles.get(name) or Role()
        tier, family = role.tier or own_tier, role.family or resolver.default_family
        others = registry.families[family].fallback if role.fallback is None else role.fallback
        first, *rest = (resolver.model_of(each, tier) for each in dict.fromkeys((family, *others)))
        found[name, tier] = Assignment(name, tier, first, tuple(rest))
    return [found[key] for key in sorted(found)]
