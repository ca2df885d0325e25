"""Writes sample_data/hiring.xlsx: simulated applications, as untidy as an applicant-tracking system's export.

Run: python docs/tools/make_hiring.py

One gap is planted: the screening tool passes women less often than men, in every department. Race has no effect at
any stage, and sex has none after the screen, so any other gap in the workbook is chance.
"""

import random
from datetime import datetime, timedelta
from pathlib import Path

import xlsxwriter

OUTPUT = Path(__file__).resolve().parents[2] / "sample_data" / "hiring.xlsx"
SEED = 0
APPLICATIONS = 2400

HEADER = ["Candidate ID", "Applied on", "Department", "Sex", "Hispanic", "Race", "Date of birth", "Status"]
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
WITHDRAWAL_RATE = 0.04
APPLIED_TWICE = 0.05
APPLIED_YEAR_BEFORE = 0.04
HISPANIC = "Hispanic or Latino"


def pick(rng: random.Random, shares: dict[str, float]) -> str:
    return rng.choices(list(shares), list(shares.values()))[0]


def as_typed(rng: random.Random, text: str) -> str:
    return rng.choices([text, text.lower(), text.upper(), f"{text} "], [0.88, 0.06, 0.03, 0.03])[0] if text else text


def status(rng: random.Random, screen_rate: float) -> str:
    if rng.random() >= screen_rate:
        return "Rejected at screen"
    if rng.random() >= INTERVIEW_RATE:
        return "Rejected at interview"
    if rng.random() < WITHDRAWAL_RATE:
        return "Withdrew after interview"
    return "Offered" if rng.random() < OFFER_RATE else "Rejected after interview"


def candidates() -> list[list[str]]:
    """Each candidate's department, sex, race or ethnicity, and the status of their last application."""
    rng = random.Random(SEED)
    rows = []
    for _ in range(APPLICATIONS):
        department = pick(rng, DEPARTMENTS)
        sex = "Female" if rng.random() < SHARE_OF_WOMEN[department] else "Male"
        last = status(rng, SCREEN_RATE_OF_MEN[department] * (PLANTED_RATIO if sex == "Female" else 1))
        cells = [department, "" if rng.random() < SEX_NOT_GIVEN else sex, pick(rng, RACES), last]
        rows.append([as_typed(rng, cell) for cell in cells])
    return rows


def applications() -> list[list[str]]:
    """The candidates as the system exports them, with some earlier applications."""
    rng = random.Random(SEED + 1)
    rows = []
    for number, (department, sex, race, last) in enumerate(candidates(), start=1):
        is_hispanic = race.strip().lower() == HISPANIC.lower()
        person = [department, sex[:1] if rng.random() < 0.1 else sex, "Yes" if is_hispanic else "No"]
        born = datetime(1962, 1, 1) + timedelta(days=rng.randrange(41 * 365))
        person += [rng.choice(["White", "Two or More Races", ""]) if is_hispanic else race, f"{born:%m/%d/%Y}"]
        applied = datetime(2025, 2, 1) + timedelta(minutes=rng.randrange(334 * 24 * 60))
        history = [(applied, last)]
        if rng.random() < APPLIED_TWICE:
            history.append((applied - timedelta(days=rng.randrange(1, 31)), "Withdrew"))
        if rng.random() < APPLIED_YEAR_BEFORE:
            history.append((applied - timedelta(days=365), "Rejected at screen"))
        rows += [[f"A-{number:04}", f"{day:%m/%d/%Y %H:%M}", *person, state] for day, state in history]
    return rows


def write(path: Path) -> None:
    with xlsxwriter.Workbook(path) as book:
        # A fixed date keeps the file the same from run to run.
        book.set_properties({"title": "Simulated applications", "created": datetime(2026, 1, 1)})
        bold = book.add_format({"bold": True})
        sheet = book.add_worksheet("Applications")
        sheet.merge_range(0, 0, 0, len(HEADER) - 1, "Applications (simulated: no real people)", bold)
        sheet.write_row(2, 0, HEADER, bold)
        for index, row in enumerate(applications(), start=3):
            sheet.write_row(index, 0, row)
        sheet.set_column(0, len(HEADER) - 1, 22)
        sheet.set_column(HEADER.index("Race"), HEADER.index("Race"), 34)
        sheet.freeze_panes(3, 0)


if __name__ == "__main__":
    write(OUTPUT)
