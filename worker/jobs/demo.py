"""The `demo` step."""

from ...core import demo_evidence
from ...core.demo import write_demo
from ...errors import UserError
from ...progress import Progress
from ...steps.setup import Demo
from ..outputs import output_files
from ..signatures import DEMO_MARKER


def run(step: Demo, progress: Progress) -> None:
    """Fill the output folder."""
    files, target = output_files(step), step.targets["ORTHO"].parent
    if (target / "photos").exists() and not (target / DEMO_MARKER).exists():
        raise UserError(f"The demo would add to {target / 'photos'}. Choose an empty folder.")
    (step.output_folder / DEMO_MARKER).write_text("All of this site is simulated, by HabiTrace.\n")
    site = write_demo(step.output_folder, step.width_px, round(step.width_px * 5 / 7))
    progress.update(0.8)
    demo_evidence.write_labels(site, files["LABELS"])
    demo_evidence.write_points(site, files["POINTS"])
    demo_evidence.write_quadrats(site, files["QUADRATS"])
    demo_evidence.write_sonar(site, files["SONAR"])
    demo_evidence.cut_photos(site, step.output_folder / "photos")
