"""Recognises the EEO-1 categories of sex and of race or ethnicity, as applicant-tracking systems spell them."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from fairaudit.numerals import is_number
from fairaudit.spelling import NOT_RECORDED, value_key, words

MAX_CODE_LENGTH = 3
_FILLER = frozenset({"or", "and"})
# What exports add to a category's name. The EEO-1 races all leave out Hispanic people.
_QUALIFIER = re.compile(
    r"\b((not|non) (of )?(hispanic|latino)( latin[oax])?( origin)?|united states of america|alone)\b"
)
_NO_ANSWER = re.compile(
    r"\b(declin\w*|refus\w*|unknown|un(disclosed|specified|reported|stated|answered|declared|identified|available)"
    r"|withheld|opt(ed)? out|no (answer|response|data|information|selection)|(prefer\w*|cho+se\w*|rather|wish) not"
    r"|(not|don t|dont) (wish|want)|did not (answer|disclose|respond|say|specify|provide|self identify|identify)"
    r"|not (disclosed|specified|stated|provided|reported|answered|known|available|applicable|given|recorded"
    r"|collected|declared|indicated|identified|selected))\b|^(u|unk|none|blank|dnd|pnts)$"
)
_CATEGORY_WORD = re.compile(r"\b(male|female|man|woman|binary|white|black|asian|hispanic|latino|native|islander)\b")


def _phrase(text: str) -> str:
    """The words of a value, without punctuation or qualifiers."""
    plain = " ".join(word for word in words(value_key(text).replace("+", " more ")) if word not in _FILLER)
    return " ".join(_QUALIFIER.sub("", plain).split()) or plain


class Characteristic(NamedTuple):
    """Sex, or race or ethnicity. `categories` gives the category that each phrase stands for.

    A column of single letters could be anything, so its letters are read only if it has the `required_letters`.
    """

    name: str
    column_name: re.Pattern[str]
    required_letters: frozenset[str]
    categories: dict[str, str]

    def is_named_by(self, column: str) -> bool:
        """Whether the column's name suggests this characteristic."""
        return any(self.column_name.fullmatch(word) for word in words(column))

    def recognise(self, column: str, values: list[str]) -> dict[str, str]:
        """The category of each of a column's values that has one."""
        phrases = {value: phrase for value in values if (phrase := _phrase(value)) in self.categories}
        is_evident = any(len(phrase) > 1 for phrase in phrases.values()) or self.required_letters <= {*phrases.values()}
        # Team A and team B are not Asian and Black, but F in a column called sex is Female.
        if is_evident or (self is SEX and self.is_named_by(column)):
            return {value: self.categories[phrase] for value, phrase in phrases.items()}
        return {}


def _by_phrase(spellings: Mapping[str, str]) -> dict[str, str]:
    return {_phrase(each): name for name, others in spellings.items() for each in (name, *others.split(","))}


SEX = Characteristic(
    name="sex",
    column_name=re.compile(r"sex|gender|(fe)?male"),
    required_letters=frozenset("fm"),
    categories=_by_phrase(
        {
            "Female": "f, fem, females, woman, women",
            "Male": "m, males, man, men",
            "Non-binary": "x, nb, nonbinary, gender non-binary, non-binary/third gender, non-binary/genderqueer, "
            "non-binary/gender non-conforming, non-binary (x)",
        }
    ),
)
RACE = Characteristic(
    name="race or ethnicity",
    column_name=re.compile(r"race|racial|ethnic\w*|rac1p"),
    required_letters=frozenset("w"),
    categories=_by_phrase(
        {
            "Hispanic or Latino": "h, his, hisp, hispa, hispanic, latino, latina, latinx, latine, latino/a, "
            "hispanic/latina, hispanic/latinx, hispanic/latine, hispanic/latino/a, hispanic/latino/a/x, "
            "hispanic/latino/latina, latino/hispanic, latinx/hispanic, hispanic or latino of any race, "
            "hispanic/latino or spanish origin, hispanic/latinx or of spanish origin",
            "White": "w, wh, wht, caucasian, white/caucasian, caucasian/white, white or european",
            "Black or African American": "b, bl, blk, black, african american, african american/black, afr am, "
            "black or of african descent, black/african am, black/african amer",
            "Native Hawaiian or Other Pacific Islander": "pi, nhpi, nhopi, nh/pi, nh/opi, pacif, native hawaiian, "
            "hawaiian, pacific islander, other pacific islander, native hawaiian or pacific islander, "
            "hawaiian/pacific islander, native hawaiian/oth pac island",
            "Asian": "a, as, asn, asian american, asian or asian american",
            "American Indian or Alaska Native": "ai, aian, ai/an, amind, american indian, native american, "
            "alaska native, alaskan native, american indian or alaskan native, native american or alaska native, "
            "native american or alaskan native, amer-indian-eskimo, am indian/alaska native",
            "Two or More Races": "two or more, 2 or more, 2 or more races, two+ races, tmr, multi, multiracial, "
            "multi-racial, multi-race, multiple races, mixed, mixed race, biracial, more than one race",
        }
    ),
)


def unknown_values(values: list[str]) -> list[str]:
    """Those of a column's values that state no category, such as `Declined to state`."""
    is_abbreviated = any(len(_phrase(value)) <= 2 and _phrase(value) in RACE.categories for value in values)

    def is_unknown(value: str) -> bool:
        key, phrase = value_key(value), _phrase(value)
        if key == "na" and is_abbreviated:
            return False  # Beside W and B, it may be Native American.
        return key in NOT_RECORDED or bool(_NO_ANSWER.search(phrase) and not _CATEGORY_WORD.search(phrase))

    return [value for value in values if is_unknown(value)]


def characteristic_of(column: str, sizes: Mapping[str, int]) -> Characteristic | None:
    """What a column holds, from how many people state each value. Its name counts only where those leave it open."""
    recognised = [(each, each.recognise(column, list(sizes))) for each in (SEX, RACE)]
    for characteristic, found in recognised:
        is_most = 2 * sum(sizes[value] for value in found) > sum(sizes.values())
        if is_most and (len({*found.values()}) > 1 or len(found) == len(sizes)):
            return characteristic
    is_coded = all(is_number(value) or len(value) <= MAX_CODE_LENGTH for value in sizes)
    is_coded |= {value_key(value) for value in sizes} <= {"true", "false"}
    return next((each for each, found in recognised if each.is_named_by(column) and (found or is_coded)), None)
