"""Conditions on one attribute. Each kind says how it matches, prints, parses, saves and exports."""

from rulelab.rules.conditions.base import Condition, Predicates, implies
from rulelab.rules.conditions.labels import Among, Differs, Equals, labels_seen, seen_bins
from rulelab.rules.conditions.members import Has
from rulelab.rules.conditions.missing import Missing, OrMissing
from rulelab.rules.conditions.ranges import Interval, intervals, midpoint

__all__ = [
    "KINDS",
    "Among",
    "Condition",
    "Differs",
    "Equals",
    "Has",
    "Interval",
    "Missing",
    "OrMissing",
    "Predicates",
    "implies",
    "intervals",
    "labels_seen",
    "midpoint",
    "seen_bins",
]

KINDS: tuple[type[Condition], ...] = (OrMissing, Missing, Has, Among, Equals, Differs, Interval)
"""In the order in which they are offered a condition's words, or its part of a model file."""
