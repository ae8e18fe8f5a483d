"""The stages agree with each other, whoever wrote them, and the checks catch one that does not."""

import pickle
from collections import Counter
from dataclasses import dataclass

import numpy as np
import pytest

import rulelab
import rulelab.testing
from rulelab import Decisions, Interval, Items
from samples import drawn, mixed_frame

pytestmark = pytest.mark.usefixtures("fresh_plugins")


@dataclass(frozen=True, eq=False)
class ByItem(rulelab.Decider):
    """Each matching rule adds what is known of its items."""

    counts: np.ndarray

    def decide(self, matches):
        padded = np.vstack([self.counts, np.zeros(self.counts.shape[1])])
        by_rule = padded[matches.rules.antecedents].sum(axis=1)
        return Decisions.from_scores(matches.rules, matches.add_up(by_rule))


@rulelab.resolver
def from_rules(rules, context):
    """Learns by item from its rules."""
    return ByItem(rules.item_counts)


@rulelab.resolver
def from_training(rules, context):
    """Learns by item from the training rows."""
    return ByItem(context.training.count(np.arange(len(rules.items))[:, None]))


@rulelab.resolver
def from_discretized(rules, context):
    """Learns by item, under numbers that its rules do not have."""
    return ByItem(context.discretized.item_counts)


@pytest.mark.parametrize("resolver", [from_rules, from_training], ids=str)
def test_what_a_resolver_learns_by_item_fits_the_rules_that_it_decides_on(resolver):
    rulelab.register(resolver)
    glass = rulelab.load("glass")
    model = rulelab.fit(f"cba(support=0.1, resolve={resolver.name})", glass)
    rules, frame = model.level.rules, glass.to_pandas()
    assert len(rules.items) < len(rulelab.mine(glass).items)

    def holds(condition):
        return frame[condition.attribute.name].between(condition.low, condition.high, "right")

    scores, truth = (
        np.zeros((len(glass), len(model.classes))),
        glass.labels[:, None] == model.classes,
    )
    for rule in range(len(rules)):
        held = [holds(condition).to_numpy() for condition in rules.conditions(rule)]
        scores[np.all(held, axis=0)] += sum(truth[rows].sum(axis=0) for rows in held)
    matched = scores.any(axis=1)
    assert (model.predict(glass) == model.classes[scores.argmax(axis=1)])[matched].all()
    rulelab.testing.check_component(resolver)


@dataclass(frozen=True, eq=False)
class BySize(rulelab.Decider):
    """The last class where a row's size is above 1, else the first."""

    columns: rulelab.Table

    def decide(self, matches):
        above = matches.values(self.columns.attributes[self.columns.position("size")]) > 1
        classes = np.eye(len(matches.rules.class_sizes))
        return Decisions.from_scores(matches.rules, classes[-above.astype(int)])


@rulelab.resolver
def by_size(rules, context):
    """Reads a column that no rule need use."""
    table = context.training.table
    return BySize(table[:0].without(set(table.positions) - {"size"}))


def test_a_decider_sees_the_values_of_its_rows(tmp_path):
    rulelab.register(by_size)
    train, test = mixed_frame(1), mixed_frame(2)
    model = rulelab.fit("cba(discretize=none, resolve=by_size)", train)
    assert "size" not in str(model.rules)
    model.save(tmp_path / "model.json")
    expected = np.where(test["size"] > 1, "r", "p")
    assert set(expected) == {"p", "r"}
    assert (rulelab.load_model(tmp_path / "model.json").predict(test) == expected).all()
    tested = rulelab.evaluate("cba(resolve=by_size)", train, test=test)
    assert tested.accuracy == pytest.approx((test["outcome"] == expected).mean())
    with pytest.raises(LookupError, match="class"):
        model.matches(test).values(model.level.rules.classes)
    with pytest.raises(rulelab.PluginError, match="reads size, in spite of forbid"):
        rulelab.fit("cba(resolve=by_size, forbid=size)", train)


def with_a_bound(rules, training, name, low):
    """The rules, after a new one for the first class on a new condition."""
    attribute = training.source.attributes[training.source.position(name)]
    items = Items([*rules.items.conditions, Interval(attribute, low)])
    first = np.full((1, max(rules.antecedents.shape[1], 1)), -1)
    first[0, 0] = len(items) - 1
    antecedents = np.vstack([first, rules.antecedents]) if len(rules) else first
    return training.with_items(items).rules(antecedents, [0, *rules.label])


@rulelab.pruner(makes_conditions=True)
def bounding(rules, training, name: str = "size", low: float = 0.55):
    """Makes a condition."""
    return with_a_bound(rules, training, name, low)


@rulelab.pruner
def undeclared(rules, training):
    """Makes a condition, and does not say so."""
    return with_a_bound(rules, training, "size", 0.55)


@rulelab.resolver
def branching(rules, context):
    """Makes a second level by itself."""
    level = rulelab.Level(with_a_bound(rules, context.training, "size", 1), rulelab.FirstMatch())
    return rulelab.Branch(level, rulelab.FirstMatch())


BOUNDED = "cba(prune=[coverage, bounding(wind_knots, 33){}]{})"
BOUND = "wind_knots > 33"


@pytest.mark.parametrize(
    "constraint", ["forbid=wind_knots", "forbid='wind_knots > 30'", "require=tide", "classes=no"]
)
def test_a_pruner_that_makes_conditions_is_constrained(constraint):
    rulelab.register(bounding)
    assert f"IF {BOUND} THEN yes" in str(rulelab.fit(BOUNDED.format("", ""), "ferry"))
    model = rulelab.fit(BOUNDED.format("", f", {constraint}"), "ferry")
    assert model.n_rules and BOUND not in str(model)
    rulelab.testing.check_component(bounding)


@pytest.mark.parametrize(
    ("scheme", "rule", "stage", "reason"),
    [
        (BOUNDED.format("", ""), f"{BOUND} THEN yes", None, "rule 1 of"),
        (BOUNDED.format(", keep(lift > 1)", ""), f"{BOUND} THEN yes", "keep", "lift is"),
        (BOUNDED.format("", ""), "wind_knots > 34 THEN yes", "bounding", BOUND),
        (BOUNDED.format("", ""), "wind_knots <= 30 THEN no", "frequent", "confidence"),
        ("cba(discretize=none)", f"{BOUND} THEN no", "discretize=none", "no condition on"),
    ],
)
def test_why_not_follows_conditions_that_a_stage_made(scheme, rule, stage, reason):
    rulelab.register(bounding)
    fate = rulelab.why_not(scheme, "ferry", rule)
    assert (fate.stage, reason in fate.reason) == (stage, True), fate


def test_why_not_names_the_nearest_bounds_that_a_miner_made():
    fate = rulelab.why_not("boost", "iris", "petal_width > 1.333 THEN virginica")
    assert (fate.stage, "The nearest" in fate.reason) == ("gradient", True), fate


def test_without_a_discretizer_the_labels_are_the_items():
    scheme = rulelab.parse("cba(discretize=none)")
    assert rulelab.parse(repr(scheme)) == scheme
    labels_alone = rulelab.load("ferry").without({"wind_knots"})
    assert str(rulelab.fit(scheme, "ferry")) == str(rulelab.fit("cba", labels_alone))


@pytest.mark.parametrize(
    ("declared", "pruned", "flattered"),
    [({}, True, False), ({"final": True}, False, False), ({"learns": False}, True, True)],
)
def test_each_declaration_of_a_miner_has_one_meaning(declared, pruned, flattered):
    @rulelab.miner(**declared)
    def own(training):
        return rulelab.lookup(rulelab.Miner, "frequent")(training)

    rulelab.register(own)
    assert bool(rulelab.parse("cba(mine=own)").prune) == pruned
    assert ("flatter" in str(rulelab.evaluate("cba(mine=own)", "ferry"))) == flattered
    assert rulelab.why_not("cba(mine=own)", "ferry", f"{BOUND} THEN no").stage == "mdl"


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize(
    "scheme",
    [
        "cba(prune=[coverage, error_cut, top(2)])",
        "cba(prune=[coverage, keep(confidence < 0.9)])",
        "cba(prune=top(1))",
        "cmar(prune=[coverage(4), top(1)])",
        "custom(support=0.3, confidence=0.7)",
    ],
)
def test_the_default_is_of_the_rows_that_the_final_list_leaves(scheme, seed):
    table = rulelab.load(["diabetes", "glass", "wine"][seed % 3])[seed::3]
    model = rulelab.fit(scheme, table)
    left = Counter(table.labels[~model.matches(table).matrix().any(axis=1)])
    assert left
    best = max(model.classes, key=left.__getitem__)
    assert model.level.rules.default_counts.tolist() == [left[one] for one in model.classes]
    assert str(model).endswith(f"  ({left.total()}/{left.total() - left[best]})")
    assert model.classes[model.level.rules.default] == best


def test_a_shortened_list_is_no_worse_than_the_majority():
    assert rulelab.evaluate("cba(prune=[coverage, error_cut, top(3)])", "diabetes").accuracy > 0.65


@pytest.mark.parametrize("seed", range(10))
def test_a_pruner_that_drops_nothing_leaves_the_default(seed):
    table = drawn(seed)[0].table
    longer = "cmar(prune=[correlated, general, coverage(4), top(10000)])"
    assert str(rulelab.fit(longer, table)) == str(rulelab.fit("cmar", table))


@rulelab.pruner
def stale(rules, training):
    """Sets the default class of a list that it then shortens."""
    return rules.with_default(training.left_by(rules[:3]))[:1]


@rulelab.learner
def peeking(table, jobs):
    """Predicts the class that it is shown."""
    classes = np.eye(len(table.class_attribute.labels))
    return rulelab.Predictor(lambda rows: classes[rows.class_codes])


@pytest.mark.parametrize("testing", [{"folds": 3}, {"test": "glass"}], ids=str)
def test_a_learner_is_tested_on_rows_like_its_own_without_their_classes(testing):
    seen = []

    @rulelab.learner
    def watching(table, jobs):
        majority = rulelab.lookup(rulelab.Learner, "majority")(table, jobs).probabilities
        return rulelab.Predictor(lambda rows: seen.append((table, rows)) or majority(rows))

    rulelab.register(watching, peeking)
    glass = rulelab.load("glass")
    assert not glass.class_sizes.all()
    rulelab.evaluate("watching", glass, **testing)
    assert sum(len(rows) for _, rows in seen) == len(glass)
    for table, rows in seen:
        assert (rows.attributes, rows.target) == (table.attributes, table.target)
        assert set(rows.labels) == {None}
    assert rulelab.evaluate("peeking", glass, **testing).accuracy < 0.4


@pytest.mark.parametrize("resolver", ["double_induction", "double_induction(vote(laplace))"])
def test_a_model_that_holds_its_scheme_can_be_pickled(resolver):
    iris = rulelab.load("iris")
    model = rulelab.fit(f"cmar(resolve={resolver})", iris[::2])
    again = pickle.loads(pickle.dumps(model))
    assert again.level.decider.scheme == model.level.decider.scheme
    assert (again.predict_proba(iris) == model.predict_proba(iris)).all()


@dataclass(frozen=True, eq=False)
class Caching(rulelab.FirstMatch):
    def __post_init__(self):
        vars(self)["helper"] = lambda: None


@rulelab.resolver
def unpicklable(rules, context):
    """Its decider keeps a function."""
    return Caching()


@rulelab.metric
def last_fold(trials, costs):
    """Looks at one fold only."""
    return trials[-1].fold


@pytest.mark.parametrize(
    ("component", "message"),
    [
        (from_discretized, "numbers of the discretiser's items"),
        (undeclared, "makes_conditions=True"),
        (branching, "do not meet forbid"),
        (by_size, "in spite of forbid"),
        (stale, "default class"),
        (peeking, "reads the classes"),
        (unpicklable, "pickling fails"),
        (last_fold, "order of the folds"),
    ],
    ids=str,
)
def test_the_checks_catch_a_stage_that_disagrees(component, message):
    with pytest.raises(AssertionError, match=message):
        rulelab.testing.check_component(component)
