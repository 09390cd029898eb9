"""A run's state on disk, so that one that was interrupted can go on where it stopped."""

import os
import pickle  # nosec B403  # Only for its error.
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from ...progress import Progress

SAVE_EVERY_S = 20.0
# A large network on a slow disk is saved less often.
_MOST_TIME_SHARE = 0.03


class SavedRun:
    """Keeps a network, its optimiser, the random generators and a loop's own notes."""

    def __init__(
        self,
        path: Path,
        network: nn.Module,
        optimiser: torch.optim.Optimizer,
        rng: np.random.Generator,
    ) -> None:
        self._path, self._network, self._optimiser, self._rng = path, network, optimiser, rng
        self._due = time.monotonic() + SAVE_EVERY_S

    def resume(self, progress: Progress) -> dict[str, Any]:
        """Restore a saved run, and return its notes. With none, they are empty."""
        try:
            state = torch.load(self._path, map_location="cpu", weights_only=True)
        except FileNotFoundError:
            return {}
        except RuntimeError, EOFError, pickle.UnpicklingError:
            progress.warn("The state of an interrupted run is damaged, so training starts again.")
            return {}
        self._network.load_state_dict(state["network"])
        self._optimiser.load_state_dict(state["optimiser"])
        self._rng.bit_generator.state = state["numpy"]
        torch.set_rng_state(state["torch"])
        progress.info(f"Resuming an interrupted run after its step {state['notes']['step']}.")
        return dict(state["notes"])

    def save_if_due(self, notes: dict[str, Any]) -> None:
        """Save now and then."""
        if time.monotonic() >= self._due:
            self.save(notes)

    def save(self, notes: dict[str, Any]) -> None:
        """Save now. The notes are plain values and tensors, and include the `step`."""
        start = time.monotonic()
        state = {
            "network": self._network.state_dict(),
            "optimiser": self._optimiser.state_dict(),
            "numpy": self._rng.bit_generator.state,
            "torch": torch.get_rng_state(),
            "notes": notes,
        }
        unfinished = self._path.with_suffix(f".{os.getpid()}")
        with unfinished.open("wb") as file:
            torch.save(state, file)
        unfinished.replace(self._path)
        now = time.monotonic()
        self._due = now + max(SAVE_EVERY_S, (now - start) / _MOST_TIME_SHARE)
