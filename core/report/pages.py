"""Fill the report templates. Jinja escapes whatever users named."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2

from ...about import version
from ...progress import Progress

_TEMPLATES = Path(__file__).with_name("templates")
_FIGURE_NAMES = {"iou": "IoU", "mean_iou": "Mean IoU", "f1": "F1", "mean_f1": "Mean F1"}
_FIGURE_NAMES |= {"micro_f1": "Micro F1", "auc": "AUC", "rmse": "RMSE", "mae": "MAE", "kl": "KL"}


def write_page(
    path: Path, template: str, settings: Mapping[str, Any], progress: Progress, **content: Any
) -> None:
    """Write one offline page, which ends with the run's notes and settings."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["figure"] = lambda value: "–" if math.isnan(value) else f"{value:.3f}"
    environment.filters["percent"] = lambda value: "–" if math.isnan(value) else f"{value:.1%}"
    environment.filters["amount"] = _amount
    environment.filters["title_of"] = lambda key: _FIGURE_NAMES.get(
        key, key.replace("_", " ").capitalize()
    )
    page = environment.get_template(template).render(
        version=version(), settings=settings, messages=progress.messages, **content
    )
    path.write_text(page, encoding="utf-8")


def _amount(value: float) -> str:
    """Show three significant figures, and every whole digit."""
    if math.isnan(value):
        return "–"
    if value == round(value):
        return f"{value:,.0f}"
    return f"{value:,.{max(2 - math.floor(math.log10(abs(value))), 0)}f}"
