"""Train the default student, or several whose joint opinion then teaches one.

A student that trains for longer learns its own mistakes by heart. The average of independent ones
leaves out those that they do not share.
"""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...core.arrays import Array
from ...core.labels.hints import Block, Hints
from ...core.labels.sampling import CropSource
from ...progress import Progress
from ..classifier.runtime import Network
from ..pretrained import Start
from .checks import warn_of_a_bad_model
from .guide import Guide
from .hardware import Hardware
from .loop import Plan, Trainer
from .offset import report_offsets
from .segmenter import Trained

_GUIDES_SHARE = 1 / 3


def fit_students(
    crops: CropSource,
    start: Start,
    plan: Plan,
    backbone: Network | None,
    members: int,
    state_of: Callable[[Plan], Path],
    progress: Progress,
) -> Trained:
    """Given DINOv2, a guide helps, and there may be several `members`."""
    hardware, runs = Hardware.best(), members + (members > 1)
    progress.info(f"Training for {runs * plan.steps} steps on {hardware.description}.")
    guide = Guide(crops, backbone, hardware, plan.steps) if backbone else None
    shares, joint = progress.shares(runs), dict[Block, Array]()
    for number in range(members):
        crops.drop_hints()
        own = replace(plan, seed=plan.seed * members + number, finds_offsets=not number)
        trained = Trainer(crops, start, own).fit(guide, state_of(own), next(shares))
        if members > 1 and guide and crops.hints:
            for block, opinion in guide.opinions_of(trained.network).items():
                both = opinion + _GUIDES_SHARE * (crops.hints.blocks[block] - opinion)
                joint[block] = joint.get(block, 0) + (both / members).astype(np.float16)
    if joint:
        crops.take_hints(Hints(joint, crops.stride))
        last = replace(plan, finds_offsets=False, distils=True)
        trainer = Trainer(crops, start, last)
        trainer.student.load_state_dict(trained.network.state_dict())
        # By now it has seen the held-out blocks, so the last member's curves are the fair ones.
        trained = trained._replace(network=trainer.fit(None, state_of(last), next(shares)).network)
    report_offsets(crops, progress)
    warn_of_a_bad_model(trained.network, crops, hardware, progress)
    return trained._replace(network=trained.network.cpu().eval())
