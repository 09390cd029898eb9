"""Whether real labels mean by their classes what a classifier means by its own."""

from ...errors import UserError
from ..classes import Legend
from .comparison import Comparison
from .renumbering import find_better_pairing


def require_same_classes(comparison: Comparison, legend: Legend, labels_name: str) -> None:
    """Refuse labels with other classes, or numbered in another order, than the pseudo-labels."""
    listing = legend.format_numbers()
    if unknown := [habitat.name for habitat in comparison.legend if habitat.id not in legend.ids]:
        raise UserError(
            f"{labels_name} has classes that the examples lack: {', '.join(unknown)}. "
            f"Correct the names, or add examples. The examples' classes are: {listing}."
        )
    pairing = find_better_pairing(comparison.pooled.counts[:, :-1])
    if pairing and set(pairing.values()) == set(pairing):
        looks = ", ".join(
            f"{legend.numbers[row]} looks like {legend.names[column]}"
            for row, column in pairing.items()
        )
        raise UserError(
            f"{labels_name} seems to number its classes in another order: {looks}. The examples "
            f"have {listing}. Start each class folder's name with its number, as in 1_water."
        )
