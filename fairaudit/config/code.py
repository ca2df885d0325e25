"""How a table's entry names its code, and the optional packages that the code needs.

The tables of models, strategies, generators and remedies name code as text, so that reading a config or printing
`--help` imports none of it. That text comes from the tables alone: a user's config gives only an entry's name.
Only the command line can name a user's own code.
"""

from importlib import import_module
from importlib.util import find_spec
from typing import Any, NamedTuple

from fairaudit.errors import FairauditError


def load_code(reference: str) -> Any:
    """Import the function or class that an entry names as "module:name"."""
    module, _, name = reference.partition(":")
    return getattr(import_module(module), name)


class Extra(NamedTuple):
    """An optional extra of the package, which is installed as `fairaudit[name]`.

    `libraries` are the modules that it brings; a report records their versions. `caveat` is what to know before
    installing it, worded to follow "which".
    """

    name: str
    libraries: tuple[str, ...]
    caveat: str = ""

    @property
    def is_installed(self) -> bool:
        """Whether its libraries can be found. None of them is imported."""
        return all(find_spec(library) is not None for library in self.libraries)

    def require(self, needed_by: str, alternative: str) -> None:
        """Raise an error that says how to install the extra, if it is missing."""
        if self.is_installed:
            return
        problem = f"{needed_by} needs the extra fairaudit[{self.name}]"
        if self.caveat:
            problem += f", which {self.caveat}"
        raise FairauditError(
            f"{problem}.", f'In a clone of fairaudit, run `pip install ".[{self.name}]"`; or use `{alternative}`.'
        )
