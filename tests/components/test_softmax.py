"""The one softmax loss, against scipy and against differences."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from scipy.special import log_softmax, softmax

from rulelab import SoftmaxLoss


@pytest.mark.parametrize("spread", [1, 1000])
def test_value_probabilities_and_gradients(spread):
    draw = np.random.default_rng(1)
    scores, targets = draw.normal(0, spread, (3, 7)), draw.integers(0, 4, (3, 7)).astype(float)

    def expected(flat):
        return -(targets * log_softmax(flat.reshape(3, 7), axis=0)).sum()

    loss = SoftmaxLoss(scores, targets)
    assert loss.value == pytest.approx(expected(scores), rel=1e-12)
    assert loss.probabilities == pytest.approx(softmax(scores, axis=0))
    differences = approx_fprime(scores.ravel(), expected, 1e-6)
    assert loss.gradients.ravel() == pytest.approx(differences, abs=1e-4)
