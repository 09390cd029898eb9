"""Where training runs, and in which precision."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from ...core.labels.crop import Crop
from ...errors import UserError
from ...progress import Progress
from .batch import Batch

_DEVICE_NAMES = {"cpu": "CPU", "mps": "Apple GPU"}


@dataclass(frozen=True)
class Hardware:
    """A device, and whether it computes in bfloat16."""

    device: torch.device
    bfloat16: bool

    @classmethod
    def best(cls) -> Hardware:
        """Prefer a GPU, and bfloat16 where the hardware has instructions for it."""
        if torch.cuda.is_available():
            return cls(
                torch.device("cuda"), torch.cuda.is_bf16_supported(including_emulation=False)
            )
        if torch.backends.mps.is_available():
            return cls(torch.device("mps"), bfloat16=False)
        return cls(torch.device("cpu"), torch.cpu._is_avx512_bf16_supported())

    @property
    def description(self) -> str:
        """The device and the number format, for the log."""
        kind = self.device.type
        name = torch.cuda.get_device_name() if kind == "cuda" else _DEVICE_NAMES[kind]
        return f"the {name} in {'bfloat16' if self.bfloat16 else 'float32'}"

    def fitting[T](self, step: Callable[[int], T], size: int, progress: Progress) -> tuple[T, int]:
        """Call `step` with a batch size, halved until it fits. Return its result, and that size."""
        while True:
            try:
                return step(size), size
            except torch.OutOfMemoryError as error:
                if size == 1:
                    raise UserError(
                        "The GPU has too little free memory for a single example. Close other "
                        "programs, or hide it by setting CUDA_VISIBLE_DEVICES to -1."
                    ) from error
            # Only here has the error let go of the tensors that it refers to.
            torch.cuda.empty_cache()
            size //= 2
            progress.info(f"The GPU ran out of memory, so batches shrink to {size}.")

    def take(self, network: nn.Module) -> None:
        """Move a network here, in the layout that convolutions are quickest in."""
        network.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def autocast(self) -> torch.autocast:
        """Return the context in which networks run."""
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16)

    def logits(self, network: Callable[[Tensor], Tensor], batch: Batch) -> Tensor:
        """Run a network. The result is float32, and where the batch's evidence is."""
        with self.autocast():
            logits = network(batch.pixels.to(self.device))
        return logits.to(batch.weights.device, torch.float32).contiguous()

    def batch(self, crops: Sequence[Crop]) -> Batch:
        """Stack crops. Apple's GPUs lack a gradient that the loss needs, so it stays on the CPU."""
        return Batch.of(crops, torch.device("cpu") if self.device.type == "mps" else self.device)
