"""Writes sample_data/hiring.xlsx: simulated applications, as untidy as a workbook that people keep by hand.

Run: python docs/tools/make_hiring.py

One gap is planted: the screening tool passes women less often than men, in every department. Race has no effect at
any stage, and sex has none after the screen, so any other gap in the workbook is chance.
"""

import random
from datetime import datetime
from pathlib import Path

import xlsxwriter

OUTPUT = Path(__file__).resolve().parents[2] / "sample_data" / "hiring.xlsx"
SEED = 0
APPLICATIONS = 2400

HEADER = ["Application", "Department", "Sex", "Race", "Passed screen", "Passed interview", "Offered"]
DEPARTMENTS = {"Engineering": 0.35, "Sales": 0.35, "Support": 0.3}
SHARE_OF_WOMEN = {"Engineering": 0.3, "Sales": 0.5, "Support": 0.6}
RACES = {
    "White": 0.42,
    "Hispanic or Latino": 0.19,
    "Black or African American": 0.17,
    "Asian": 0.13,
    "Two or More Races": 0.04,
    "American Indian or Alaska Native": 0.003,
    "Native Hawaiian or Pacific Islander": 0.003,
    "Declined to state": 0.029,
    "": 0.015,
}
SEX_NOT_GIVEN = 0.02
SCREEN_RATE_OF_MEN = {"Engineering": 0.5, "Sales": 0.6, "Support": 0.7}
PLANTED_RATIO = 0.65
INTERVIEW_RATE = 0.55
OFFER_RATE = 0.6
OFFER_PENDING = 0.04


def pick(rng: random.Random, shares: dict[str, float]) -> str:
    return rng.choices(list(shares), list(shares.values()))[0]


def as_typed(rng: random.Random, text: str) -> str:
    return rng.choices([text, text.lower(), text.upper(), f"{text} "], [0.88, 0.06, 0.03, 0.03])[0] if text else text


def stages(rng: random.Random, screen_rate: float) -> list[str]:
    """A stage that was never reached, or is not decided yet, is left empty."""
    if rng.random() >= screen_rate:
        return ["No", "", ""]
    if rng.random() >= INTERVIEW_RATE:
        return ["Yes", "No", ""]
    if rng.random() < OFFER_PENDING:
        return ["Yes", "Yes", ""]
    return ["Yes", "Yes", "Yes" if rng.random() < OFFER_RATE else "No"]


def applications() -> list[list[str]]:
    rng = random.Random(SEED)
    rows = []
    for number in range(1, APPLICATIONS + 1):
        department = pick(rng, DEPARTMENTS)
        sex = "Female" if rng.random() < SHARE_OF_WOMEN[department] else "Male"
        outcomes = stages(rng, SCREEN_RATE_OF_MEN[department] * (PLANTED_RATIO if sex == "Female" else 1))
        cells = [department, "" if rng.random() < SEX_NOT_GIVEN else sex, pick(rng, RACES), *outcomes]
        rows.append([f"A-{number:04}", *(as_typed(rng, cell) for cell in cells)])
    return rows


def write(path: Path) -> None:
    with xlsxwriter.Workbook(path) as book:
        # A fixed date keeps the file the same from run to run.
        book.set_properties({"title": "Simulated applications", "created": datetime(2026, 1, 1)})
        bold = book.add_format({"bold": True})
        sheet = book.add_worksheet("Applications")
        sheet.merge_range(0, 0, 0, len(HEADER) - 1, "Applications in 2025 (simulated: no real people)", bold)
        sheet.write_row(2, 0, HEADER, bold)
        for index, row in enumerate(applications(), start=3):
            sheet.write_row(index, 0, row)
        sheet.set_column(0, len(HEADER) - 1, 16)
        sheet.set_column(HEADER.index("Race"), HEADER.index("Race"), 34)
        sheet.freeze_panes(3, 0)


if __name__ == "__main__":
    write(OUTPUT)
