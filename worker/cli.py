"""The `habitrace` command."""

import argparse
import json
import signal
import sys
from collections.abc import Sequence
from typing import Any

from ..about import version
from ..errors import UserError
from ..steps.catalogue import STEPS
from ..steps.schema import Kind, Parameter
from .api import as_function


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one step. Results go to standard output as JSON, and messages to standard error."""
    values = vars(_parser().parse_args(arguments))
    step = STEPS[values.pop("step")]
    # A scheduler's stop then clears the scratch folders, as Ctrl+C does.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        results = as_function(step)(listener=_show, **values)
    except UserError as error:
        print(f"habitrace {step.name}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("Cancelled.", file=sys.stderr)
        return 130
    print(json.dumps(results, indent=2, default=str))
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("habitrace", description="Habitat maps from cheap labels.")
    parser.add_argument("--version", action="version", version=version())
    commands = parser.add_subparsers(dest="step", required=True, metavar="STEP")
    for step in STEPS.values():
        paragraphs = step.paragraphs()
        command = commands.add_parser(
            step.name, help=paragraphs[0], description=" ".join(paragraphs)
        )
        advanced = command.add_argument_group("advanced")
        for name, parameter in step.parameters().items():
            (advanced if parameter.advanced else command).add_argument(
                "--" + name.lower().replace("_", "-"), **_options(parameter)
            )
    return parser


def _options(parameter: Parameter) -> dict[str, Any]:
    help = f"{parameter.label}. {parameter.help}"
    if parameter.kind is Kind.BOOLEAN:
        return {"help": help, "action": argparse.BooleanOptionalAction}
    if parameter.default is not None:
        help += f" Default: {parameter.default}."
    options = {"help": help.replace("%", "%%"), "required": parameter.required}
    if parameter.many:
        options |= {"nargs": "+", "action": "extend"}
    if parameter.choices:
        options["metavar"] = "|".join(parameter.choices)
    return options


def _show(kind: str, value: Any) -> None:
    if kind != "progress":
        print(f"Warning: {value}" if kind == "warning" else value, file=sys.stderr)
    elif sys.stderr.isatty():
        print(f"{value:4.0%}", end="\r", file=sys.stderr)
