"""`conf/policy.yml`: what each legal basis requires of the products in its folder."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pydantic import PositiveInt

from terrace.project.config import Name
from terrace.project.documents import Declared, read_named

POLICY_FILE = "conf/policy.yml"
DEFAULT_RULE = "default"


class OptOut(Declared):
    """`data` is what a source `carries`, and `allowed` is the table of the people whose data may be used."""

    data: Name
    allowed: Name


class Disclosure(Declared):
    suppress_below: PositiveInt
    # Without rounding, a total would give away a suppressed count.
    round_to: PositiveInt = 5


class Basis(Declared):
    description: str = ""
    personal: Literal["allowed", "forbidden"] = "forbidden"
    opt_out: OptOut | None = None
    disclosure: dict[Name, Disclosure] = {}


@dataclass(frozen=True, slots=True)
class Policy:
    """A basis as it applies to one product. The `screened` inputs keep only the people in the table `allowed`."""

    basis: Basis
    place: str
    disclosure: Disclosure | None = None
    screened: tuple[str, ...] = ()
    has_list: bool = False

    @property
    def allowed(self) -> str | None:
        return self.basis.opt_out.allowed if self.basis.opt_out and self.screened else None


def read_bases(root: Path) -> dict[str, Policy]:
    found = read_named(root, POLICY_FILE, Basis)
    return {name: Policy(basis, document.place(name)) for name, (basis, document) in found.items()}
