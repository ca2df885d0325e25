"""What was noticed while reading the data, and the reasons to doubt that it was read as the user meant."""

from msgspec import Struct


class InputCheck(Struct, frozen=True, kw_only=True):
    """One thing that was noticed about the input.

    `code` is stable, and `fix` names the flag that settles the matter. A check that is `blocking` stands for another
    plausible reading of the data, and keeps a gate from passing until the user has `accepted` it.
    """

    code: str
    columns: tuple[str, ...] = ()
    message: str
    fix: str = ""
    blocking: bool = False
    accepted: bool = False

    @property
    def is_open(self) -> bool:
        return self.blocking and not self.accepted
