"""Finding the one taxon, place or project that a user's name or id stands for."""

import difflib
import unicodedata
from typing import NamedTuple

from ...errors import UserError
from ...progress import Progress
from .service import Api, Record

# These take the name of the genus or species that they belong with, which is the one meant.
_NAMESAKE_RANKS = ("subgenus", "section", "subsection", "complex")
_LISTED = 10


class Register(NamedTuple):
    """One kind of thing that iNaturalist knows by name."""

    parameter: str
    endpoint: str
    known_by: str
    name_fields: tuple[str, ...]  # The first is the one to show.


# A common name may stand for many taxa, so it is only ever a hint.
TAXA = Register("TAXA", "taxa", "taxon with the scientific name", ("name",))
PLACES = Register("PLACE", "places", "place with the name", ("display_name", "name"))
PROJECTS = Register("PROJECT", "projects", "project with the title", ("title", "slug"))


def look_up(api: Api, register: Register, text: str, progress: Progress) -> Record:
    """Return the record that the text names, and tell the user which that is."""
    text = " ".join(text.split())
    record = _by_id(api, register, text) if text.isdecimal() else _by_name(api, register, text)
    progress.info(f"{register.parameter}: '{text}' is {_describe(register, record)}.")
    return record


def _by_id(api: Api, register: Register, digits: str) -> Record:
    # The server fails on numbers that its ids cannot hold.
    found = api.results(f"{register.endpoint}/{int(digits)}") if len(digits) < 10 else []
    if not found:
        raise UserError(
            f"{register.parameter}: none of iNaturalist's {register.endpoint} has the id {digits}. "
            "Check it, or give the name."
        )
    if found[0].get("is_active") is False:
        successors = ", ".join(map(str, found[0].get("current_synonymous_taxon_ids") or ()))
        raise UserError(
            f"{register.parameter}: {_describe(register, found[0])} is no longer in use. "
            f"Give the id that replaced it{successors and ': '}{successors}."
        )
    return found[0]


def _by_name(api: Api, register: Register, name: str) -> Record:
    found = _suggestions(api, register, name)
    exact = [
        record
        for record in found
        if any(plain(record.get(field) or "") == plain(name) for field in register.name_fields)
    ]
    exact = [record for record in exact if record.get("rank") not in _NAMESAKE_RANKS] or exact
    if len(exact) == 1:
        return exact[0]
    if exact:
        raise UserError(
            f"{register.parameter}: there is more than one {register.known_by} '{name}'. "
            f"Give the id of the one that you mean: {_list(register, exact)}."
        )
    near = found or _spelt_alike(api, register, name)
    remedy = f"Did you mean: {_list(register, near)}?" if near else "Check it, or give the id."
    raise UserError(f"{register.parameter}: there is no {register.known_by} '{name}'. {remedy}")


def _suggestions(api: Api, register: Register, start: str) -> list[Record]:
    return api.results(f"{register.endpoint}/autocomplete", q=start, per_page=30)


def _spelt_alike(api: Api, register: Register, name: str) -> list[Record]:
    """Return what starts as the name does, nearest first. The server forgives no typing error."""

    def likeness(record: Record) -> float:
        return difflib.SequenceMatcher(None, name, record[register.name_fields[0]]).ratio()

    start = name[: max(2, len(name) // 2)]
    return sorted(_suggestions(api, register, start), key=likeness, reverse=True)


def plain(name: str) -> str:
    """Return a name without accents, letter case or punctuation, and with x for a hybrid's sign."""
    letters = unicodedata.normalize("NFKD", name.replace("×", "x"))
    return "".join(filter(str.isalnum, letters)).casefold()


def _list(register: Register, records: list[Record]) -> str:
    return "; ".join(_describe(register, record) for record in records[:_LISTED])


def _describe(register: Register, record: Record) -> str:
    details = [
        record.get(field) for field in ("rank", "iconic_taxon_name", "preferred_common_name")
    ]
    details.append(f"id {record['id']}")
    return f"{record[register.name_fields[0]]} ({', '.join(filter(None, details))})"
