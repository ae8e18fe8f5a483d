"""Counting rules on rows other than those that they were learned from."""

from rulelab.rules.rules import Rules

recounted = Rules.recounted
