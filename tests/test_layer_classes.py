import numpy as np

from habitrace.core.geo.vector import Features
from habitrace.core.labels.layers import feature_classes


def ids_of(*labels):
    layer = Features("survey", None, np.full(len(labels), None), {"habitat": np.array(labels)})
    return feature_classes(layer, "habitat")[1].tolist()


def test_names_like_class_7_keep_their_number():
    assert ids_of("Class 7", "Class 2") == [7, 2]


def test_a_class_called_class_0_is_not_taken_for_unlabelled():
    assert ids_of("Class 0", "Class 1") == [1, 2]
