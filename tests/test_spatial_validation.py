"""Groups, folds and intervals of the accuracy assessment."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from habitrace.core.analysis.accuracy import estimate_accuracy, estimate_proportion
from habitrace.core.datasets.splits import create_spatial_folds, group_samples


@given(st.integers(1, 300), st.floats(0, 1))
def test_independent_samples_get_wilsons_interval(count, fraction):
    is_success = np.arange(count) < fraction * count
    expected = binomtest(int(is_success.sum()), count).proportion_ci(method="wilson")
    estimate = estimate_proportion(is_success, np.ones(count), np.arange(count))
    assert estimate[1:] == pytest.approx(tuple(expected), abs=1e-4)


@given(st.lists(st.booleans(), min_size=1, max_size=30), st.integers(2, 50))
def test_copies_within_a_group_do_not_narrow_the_interval(outcomes, copy_count):
    is_success, groups = np.array(outcomes), np.arange(len(outcomes))
    expected = estimate_proportion(is_success, np.ones(len(groups)), groups)
    copies = (values.repeat(copy_count) for values in (is_success, np.ones(len(groups)), groups))
    assert estimate_proportion(*copies) == pytest.approx(expected)


def test_users_and_producers_accuracy():
    observed, predicted = np.array([0, 0, 0, 1]), np.array([0, 1, 1, 1])
    accuracy = estimate_accuracy(observed, predicted, np.ones(4), np.arange(4), 3)
    assert [e.value for e in accuracy.users] == pytest.approx([1, 1 / 3, np.nan], nan_ok=True)
    assert [e.value for e in accuracy.producers] == pytest.approx([1 / 3, 1, np.nan], nan_ok=True)


def test_a_transect_forms_fewer_groups_than_ten_stations():
    transect = np.column_stack([np.linspace(0, 100, 1000), np.zeros(1000)])
    stations = np.column_stack([np.linspace(5, 95, 10), np.full(10, 60)])
    groups = group_samples(np.vstack([transect, stations]))
    assert len(set(groups[:1000])) == 8 and len(set(groups[1000:])) == 10


def test_folds_match_the_distances_from_the_map_to_the_samples():
    rng = np.random.default_rng(0)
    map_points, scattered = rng.random((2, 500, 2)) * 100
    folds = create_spatial_folds(scattered, np.ones(500), map_points, rng)
    assert folds.test_distance == pytest.approx(folds.map_distance, rel=0.2)
    clustered = (rng.random((20, 1, 2)) * 100 + rng.normal(0, 0.5, (20, 25, 2))).reshape(-1, 2)
    folds = create_spatial_folds(clustered, np.ones(500), map_points, rng)
    assert folds.test_distance == pytest.approx(folds.map_distance, rel=0.4)
    assert folds.block_size > 5


@given(st.lists(st.tuples(st.integers(0, 20), st.integers(0, 20)), min_size=2, max_size=40))
def test_every_fold_leaves_samples_to_train_on(points):
    coordinates, rng = np.array(points, float), np.random.default_rng(0)
    folds = create_spatial_folds(coordinates, np.ones(len(points)), rng.random((50, 2)) * 20, rng)
    counts = np.bincount(folds.indices)
    assert counts.all() and counts.max() < len(points)
