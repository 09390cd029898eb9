"""From a step's settings to the recipe that it asks for."""

import math
import re
from dataclasses import replace

from ...core.classes import Legend
from ...errors import UserError
from ...models.pretrained import Start
from ...models.recipes.catalogue import ARCHITECTURES, TILE_RECIPES, TileRecipe
from ...models.recipes.library import NETWORKS
from ...progress import Progress
from ...steps.training import PaperOptions, TrainingOptions
from ..locations import pretrained_folder

_ONLY_FOR = {
    "PRETRAINED": ("segformer", "mask2former"),
    "FIXED_SCALING": ("tiny-unet", "unet"),
    "CLASS_WEIGHTS": ("segformer",),
}
_WINDOW_MULTIPLE_PX = 64
# The paper's rate suits a pretrained encoder. A random one would learn nothing at it.
_UNPRETRAINED_RATE = 6e-4


def recipe_name(step: TrainingOptions, earlier: Start | None) -> str:
    """Return the step's recipe, or the earlier model's. Refuse settings that it would ignore."""
    name = step.recipe
    if earlier and earlier.card:
        architecture = earlier.card.origin.get("architecture")
        own = next(
            (key for key, known in ARCHITECTURES.items() if known.name == architecture), None
        )
        if own is None or name not in (own, "default"):
            raise UserError(f"START_MODEL is a {architecture}, which RECIPE={name} cannot train.")
        if step.pretrained:
            raise UserError("Give START_MODEL or PRETRAINED to start from, not both.")
        name = own
    for setting in PaperOptions.parameters():
        takers = _ONLY_FOR.get(setting, tuple(TILE_RECIPES))
        if step.values()[setting] and name not in takers:
            raise UserError(f"{setting} is for RECIPE={' or '.join(takers)}, not {name}.")
    return name


def tile_recipe(step: TrainingOptions, name: str, earlier: Start | None) -> TileRecipe:
    """Return a paper's settings, with the user's changes."""
    recipe, card = TILE_RECIPES[name], earlier and earlier.card
    if card:
        scales = recipe.scales_each_tile and card.window_px is not None
        recipe = replace(
            recipe, window_px=card.window_px or recipe.window_px, scales_each_tile=scales
        )
    if name == "segformer" and not (card.origin.get("pretrained") if card else step.pretrained):
        recipe = replace(recipe, learning_rate=_UNPRETRAINED_RATE)
    if step.window_px and step.window_px % _WINDOW_MULTIPLE_PX:
        raise UserError(f"WINDOW_PX must be a multiple of {_WINDOW_MULTIPLE_PX}.")
    return replace(
        recipe,
        max_epochs=step.max_epochs or recipe.max_epochs,
        learning_rate=step.learning_rate or recipe.learning_rate,
        batch_size=step.batch_size or recipe.batch_size,
        window_px=step.window_px or recipe.window_px,
        negatives_per_positive=_stages(step.negatives) or recipe.negatives_per_positive,
        scales_each_tile=recipe.scales_each_tile and not step.fixed_scaling,
    )


def pretrained_start(source: str | None, name: str, progress: Progress) -> Start | None:
    """Fetch a paper's pretrained weights, if there are any."""
    if source:
        return Start(NETWORKS.prepare(source, pretrained_folder(), progress))
    if name in _ONLY_FOR["PRETRAINED"]:
        progress.warn(
            f"{name} starts from random weights, so it needs many labels and a higher learning "
            "rate. PRETRAINED=nvidia/mit-b0 gives the paper's, which are not for commercial use."
        )
    return None


def class_weights(text: str | None, legend: Legend) -> tuple[float, ...]:
    """Return each class's weight, from text such as `Sea cucumber = 7, Sand = 0,5`."""
    weights = dict.fromkeys(legend.ids, 1.0)
    for part in filter(str.strip, re.split(r";|,(?!\d+\s*(?:[,;]|$))", text or "")):
        name, _, number = part.rpartition("=")
        is_number = re.fullmatch(r"\d*[.,]?\d+", number.strip())
        weight = float(number.replace(",", ".")) if is_number else math.nan
        if not (name and weight > 0):
            raise UserError(f"CLASS_WEIGHTS takes a class, = and a number above 0, not '{part}'.")
        weights[legend.named(name, "CLASS_WEIGHTS").id] = weight
    return tuple(weights.values())


def _stages(text: str | None) -> tuple[int, ...]:
    parts = [part.removeprefix("1:") for part in re.split(r"[\s,;]+", text or "") if part]
    if not all(part.isdecimal() for part in parts):
        raise UserError(f"NEGATIVES must list whole numbers, such as 5, 1, not '{text}'.")
    return tuple(map(int, parts))
