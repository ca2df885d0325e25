"""What was noticed while reading the data, and the reasons to doubt that it was read as the user meant."""

from msgspec import Struct


class InputCheck(Struct, frozen=True, kw_only=True):
    """One thing that was noticed about the input.

    `code` is stable, and `fix` names the flag that settles the matter. A check that is `blocking` stands for another
    plausible reading of the data, under which a pass must hold too. If it `affects` only some figures, that names
    what their metrics need, such as `strata`.
    """

    code: str
    columns: tuple[str, ...] = ()
    message: str
    fix: str = ""
    blocking: bool = False
    affects: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        return f"{self.message} {self.fix}".strip()


def note(code: str, message: str, *columns: str, fix: str = "") -> InputCheck:
    """A check that says how the data was read, and never changes a verdict."""
    return InputCheck(code=code, columns=columns, message=message, fix=fix)
