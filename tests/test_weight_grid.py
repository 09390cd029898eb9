import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from habitrace.models.inference.weight_grid import in_blocks, on_grid, steps_of


@given(st.integers(0, 99), st.sampled_from([(3, 7), (1, 7), (64, 3), (33, 3), (64, 1), (32, 2)]))
def test_int8_holds_exported_weights_exactly_and_cannot_overflow(seed, inputs_and_side):
    inputs, side = inputs_and_side
    trained = np.random.default_rng(seed).normal(0.3, 1, (5, inputs, side, side)).astype("float32")
    trained[0] = 0
    exported = on_grid(trained)
    fed = in_blocks(exported) if side == 7 else exported
    step = steps_of(fed)
    whole = np.rint(fed / step)
    assert whole * step == pytest.approx(fed, abs=1e-5)
    assert np.abs(whole).max() <= 127
    assert np.abs(whole[:, :-1:2] + whole[:, 1::2]).max() * 255 < 2**15
    errors = (exported - trained) / step
    assert np.abs(errors).max() < 1.001 and np.abs(errors.sum(axis=(1, 2, 3))).max() < 0.501
