"""The miner: from training rows to rules with points."""

from dataclasses import replace
from typing import Annotated

import numpy as np

import rulelab
from rulelab import Between, Condition, Interval, Items, Natural, Note, Rules, Training
from rulelab.arrays import Floats, Ints
from rulelab_plugins.boost.directions import allowed_items
from rulelab_plugins.boost.resolving import DECIMALS
from rulelab_plugins.boost.sampling import grouped_classes, sample_of


@rulelab.miner(makes_conditions=True)
def gradient(
    training: Training,
    max_rules: Natural = 100,
    max_length: Annotated[int, Between(1, 16)] = 4,
    raises: tuple[str, ...] = (),
    lowers: tuple[str, ...] = (),
    seed: Annotated[int, Between(0, 2**32 - 1)] = 0,
    max_rows: Natural | None = None,
) -> Rules:
    """Few rules, each with positive points for one class, that together minimise the log loss.

    A forest and a kernel regression give probabilities to the training rows and to rows that mix
    their cells. Rules are then added by a beam search along the gradient of the loss on those, with
    all points refitted each time, and are retuned and pruned. A rule stays if it lowers the loss by
    about a thousandth, up to `max_rules`. A range uses two of the `max_length` conditions.

    With raises="age: ill", the score and probability of the class ill never fall as age rises.
    `lowers` is the reverse. Each takes a list too.

    A table of more than `max_rows` is sampled by class, and a small class stays whole. By default
    that is 200,000, or less with over 3 classes or 100 attributes. If there are more classes than
    `max_rules`, and than 50, only that many of the largest get rules.
    """
    from threadpoolctl import threadpool_limits

    from rulelab_plugins.boost.beam import Beam
    from rulelab_plugins.boost.distillation import distill
    from rulelab_plugins.boost.scorecard import Scorecard
    from rulelab_plugins.boost.search import Search

    allowed = allowed_items(training, raises, lowers)
    if not allowed.any() or np.count_nonzero(training.class_sizes) < 2:
        return training.rules(np.empty((0, 1)), [])
    required = np.array(training.required, bool).reshape(-1, len(training.items))
    wanted = np.asarray(allowed.any(axis=1))
    groups = grouped_classes(training.class_sizes * training.costs, wanted, max_rules)
    _, classes, members = np.unique(groups, return_index=True, return_counts=True)
    allowed = allowed[classes] & (members == 1)[:, None]
    sample = sample_of(training, groups, max_rows)
    # The matrices are small, and the result must not depend on the number of threads.
    with threadpool_limits(1):
        transfer_set = distill(sample, seed, training.jobs)
        beam = Beam(transfer_set.bins, training.items, allowed, required)
        card = Search(Scorecard.blank(transfer_set, max_length), beam).run(max_rules)
    card = card.only(card.is_rule)
    rules = _tidied(training, card.antecedents, classes[card.labels], card.points)

    if (used := sample.sizes.sum()) < len(training):
        text = f"The rules were chosen on {used:,} of {len(training):,} rows. See max_rows."
        rules = rules.with_notes(Note("sample", text))
    if training.class_sizes[wanted & (members[groups] > 1)].any():
        text = f"Only {len(classes) - 1} of {len(groups):,} classes could get rules. See max_rules."
        rules = rules.with_notes(Note("classes", text))
    return rules


def _tidied(training: Training, antecedents: Ints, labels: Ints, points: Floats) -> Rules:
    """The rules, most confident first: each once, and none that matches only synthetic rows."""
    items, antecedents = _with_ranges(training.items, antecedents)
    distinct, which = np.unique(np.column_stack([antecedents, labels]), axis=0, return_inverse=True)
    points = np.bincount(which.ravel(), points).astype(np.float64).round(DECIMALS)
    rules = training.with_items(items).rules(distinct[:, :-1], distinct[:, -1])
    favours = rules.label[:, None] == np.arange(len(training.costs))
    kept = (points > 0) & (rules.covered > 0)
    rules = replace(rules, points=favours * points[:, None])[kept]
    return rules.sorted_by([rules.confidence, points[kept]])


def _with_ranges(items: Items, antecedents: Ints) -> tuple[Items, Ints]:
    """Merge each antecedent's bounds on one attribute. A range is a new item, on the same bins."""
    ranges: dict[Condition, int] = {}
    merged = np.full_like(antecedents, -1)
    for antecedent, out in zip(antecedents.tolist(), merged, strict=True):
        numbers = set()
        bounds: dict[str, dict[Interval, int]] = {}
        for item in set(antecedent) - {-1}:
            if isinstance(condition := items[item], Interval):
                bounds.setdefault(condition.attribute.name, {})[condition] = item
            else:
                numbers.add(item)
        for own in bounds.values():
            low, high = max(bound.low for bound in own), min(bound.high for bound in own)
            both = replace(next(iter(own)), low=low, high=high)
            known = own.get(both)
            numbers.add(
                ranges.setdefault(both, len(items) + len(ranges)) if known is None else known
            )
        out[: len(numbers)] = sorted(numbers)
    return _by_attribute([*items.conditions, *ranges], merged) if ranges else (items, merged)


def _by_attribute(conditions: list[Condition], antecedents: Ints) -> tuple[Items, Ints]:
    """Number each attribute's conditions together, as a rule is shown in the order of its items."""
    places: dict[str, int] = {}
    keys = [places.setdefault(condition.attribute.name, len(places)) for condition in conditions]
    order = np.argsort(keys, kind="stable")
    numbers = np.sort(np.append(order.argsort(), len(order))[antecedents], axis=1)
    items = Items(conditions[item] for item in order.tolist())
    return items, np.where(numbers < len(order), numbers, -1)
