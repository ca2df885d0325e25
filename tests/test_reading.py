"""Files as people save them. Each is read correctly or refused with the cause; none is misread in silence."""

import bz2
import gzip
import io
import lzma

import openpyxl
import pytest
from helpers import HIRING, repeated, tallies

from fairaudit import FairauditError, measure
from fairaudit.data.spelling import read_numbers

PEOPLE = {("Female", 31, "yes"): 3, ("Female", 45, "no"): 9, ("Male", 28, "yes"): 6, ("Male", 52, "no"): 4}
FRAME = repeated(["sex", "age", "hired"], PEOPLE)
TEXT = FRAME.write_csv()
HEADER, BODY = TEXT.split("\n", 1)
EXPECTED = {"Female": (3, 12), "Male": (6, 10)}

SAVED = {
    "plain": TEXT,
    "windows": TEXT.replace("\n", "\r\n"),
    "doubled returns": TEXT.replace("\n", "\r\r\n"),
    "old mac": TEXT.replace("\n", "\r"),
    "no final newline": TEXT.rstrip(),
    "byte order mark": "\ufeff" + TEXT,
    "utf-16": TEXT.replace(",", "\t").encode("utf-16"),
    "semicolons": TEXT.replace(",", ";"),
    "tabs": TEXT.replace(",", "\t"),
    "pipes": TEXT.replace(",", "|"),
    "spaces": TEXT.replace(",", "  "),
    "comma and space": TEXT.replace(",", ", "),
    "announced separator": "sep=;\n" + TEXT.replace(",", ";"),
    "all quoted": FRAME.write_csv(quote_style="always"),
    "quoted after a space": FRAME.write_csv(quote_style="always").replace(",", ", "),
    "upper-case header": HEADER.upper() + "\n" + BODY,
    "title": "Hiring in 2024\n\n" + TEXT,
    "padded title": "Hiring in 2024,,\n,,\n" + TEXT,
    "two header rows": "X1,X2,Y\n" + TEXT,
    "blank lines": TEXT.replace("\n", "\n\n"),
    "empty rows": TEXT + ",,\n,,\n \n",
    "final separators": TEXT.replace("\n", ",\n"),
    "final separators below the header": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "two exports joined": TEXT.replace("\nMale", f"\n\ufeff{HEADER}\nMale", 1),
    "line breaks in a value": TEXT.replace("45", '"4,\n5"'),
    "inch marks": TEXT.replace("45", '4"5'),
}


@pytest.mark.parametrize("roles", [HIRING, {}], ids=["flags", "guessed"])
@pytest.mark.parametrize("form", SAVED)
def test_csv_as_people_save_it(write, form, roles):
    audit = measure(write(SAVED[form]), **roles).audit
    assert tallies(audit, audit.attributes[0].columns[0]) == EXPECTED
    assert audit.rows.read == 22


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_files_whole_cut_off_and_damaged(write, suffix, module):
    packed = module.compress(TEXT.encode())
    assert tallies(measure(write(packed, f"data.csv.{suffix}"), **HIRING).audit) == EXPECTED
    for broken in (packed[:-20], packed[:12] + b"\xff" * 20 + packed[32:]):
        with pytest.raises(FairauditError, match="Cannot read"):
            measure(write(broken, f"data.csv.{suffix}"), **HIRING)


@pytest.mark.parametrize(("suffix", "method"), [("parquet", "parquet"), ("jsonl", "ndjson"), ("xlsx", "excel")])
def test_other_formats_whole_and_cut_off(tmp_path, write, suffix, method):
    path = tmp_path / f"data [1].{suffix}"
    getattr(FRAME, f"write_{method}")(path)
    assert tallies(measure(path, **HIRING).audit) == tallies(measure(path).audit) == EXPECTED
    with pytest.raises(FairauditError, match=rf"cut\.{suffix}"):
        measure(write(path.read_bytes()[:-10], f"cut.{suffix}"), **HIRING)


def test_a_named_encoding(write):
    path = write(TEXT.replace("Female", "Féminin").encode("cp1252"))
    assert tallies(measure(path, encoding="cp1252", **HIRING).audit)["Féminin"] == (3, 12)
    with pytest.raises(FairauditError, match="--encoding"):
        measure(path, encoding="utf-8", **HIRING)


def test_a_file_without_a_header_needs_names(write):
    with pytest.raises(FairauditError, match="--columns"):
        measure(write(BODY))
    assert tallies(measure(write(BODY), columns=["sex", "age", "hired"], **HIRING).audit) == EXPECTED


def test_a_repeated_column_name_means_the_first_and_is_noted(write):
    report = measure(write(TEXT.replace("age", "sex")), **HIRING)
    assert tallies(report.audit) == EXPECTED
    assert any("repeated" in note for note in report.notes)


@pytest.mark.parametrize(
    "line",
    ["Male,40,2,yes\n", "Male,yes\n", "Total: 22\n", 'Male,"40,yes\n'],
    ids=["extra field", "lost field", "footer", "open quote"],
)
@pytest.mark.parametrize("copies", [1, 30], ids=["near the top", "far down"])
def test_a_ragged_row_is_refused_by_its_line_number(write, line, copies):
    with pytest.raises(FairauditError, match=f"Line {22 * copies + 2} "):
        measure(write(f"{HEADER}\n{BODY * copies}{line}{BODY}"), **HIRING)


@pytest.mark.parametrize("ending", ["Male,4", "Ma", 'Male,40,"ye'])
def test_a_cut_off_last_row_is_refused(write, ending):
    with pytest.raises(FairauditError, match="Line 24 "):
        measure(write(TEXT + ending), **HIRING)


def test_two_stray_quotes_do_not_swallow_the_rows_between_them(write):
    lines = TEXT.splitlines(keepends=True)
    for at in (2, 9):
        lines[at] = lines[at].replace(",", ',"', 1)
    with pytest.raises(FairauditError, match="Line 3 "):
        measure(write("".join(lines)), **HIRING)


def workbook(sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    content = io.BytesIO()
    book.save(content)
    return content.getvalue()


def test_the_table_is_found_in_a_workbook(write):
    table = [["Hiring in 2024"], [], FRAME.columns, *FRAME.rows()[:5], [], *FRAME.rows()[5:]]
    path = write(workbook({"Read me": [["Exported on Monday"]], "Blank": [], "People": table}), "data.xlsx")
    assert tallies(measure(path, **HIRING).audit) == tallies(measure(path).audit) == EXPECTED


def test_a_sheet_is_chosen_by_name_or_number(write):
    sheets = {"Both": [FRAME.columns, *FRAME.rows() * 2], "First": [FRAME.columns, *FRAME.rows()]}
    path = write(workbook(sheets), "data.xlsx")
    assert [measure(path, sheet=sheet, **HIRING).rows.read for sheet in ("first", 2, 1)] == [22, 22, 44]
    with pytest.raises(FairauditError, match="'Both', 'First'"):
        measure(path, sheet="Third", **HIRING)


@pytest.mark.parametrize(
    ("texts", "numbers"),
    [
        (["1,234.5", "7"], [1234.5, 7]),
        (["1.234,5", "7"], [1234.5, 7]),
        (["69,5", "70,125"], [69.5, 70.125]),
        (["0,125"], [0.125]),
        (["$1,200", "\u22123", "1e3", "1\u00a0000"], [1200, -3, 1000, 1000]),
        (["", "abc", "1-2"], [None, None, None]),
    ],
)
def test_numbers_as_people_write_them(texts, numbers):
    assert read_numbers(texts) == numbers


def test_decimal_commas_in_a_semicolon_file(write):
    path = write("sex;score\nMale;70,000\nMale;69,999\nFemale;9,500\nFemale;100,000\nFemale;8,250\n")
    audit = measure(path, label="score", favorable=">=70", sensitive="sex").audit
    assert tallies(audit) == {"Male": (1, 2), "Female": (1, 3)}


@pytest.mark.parametrize("age", ["NA", "?", "thirty"])
def test_a_first_row_without_numbers_is_still_data(write, age):
    assert tallies(measure(write(TEXT.replace("31", age, 1))).audit) == EXPECTED


def test_a_value_given_as_a_column_does_not_make_its_row_the_header(write):
    text = TEXT.replace("hired", "status").replace("yes", "hired")
    with pytest.raises(FairauditError, match="no column 'hired'"):
        measure(write(text), label="hired")


def test_a_file_of_words_without_a_header_needs_names(write):
    with pytest.raises(FairauditError, match="--columns"):
        measure(write("Male,approved\nFemale,approved\nMale,denied\nFemale,denied\n" * 5))


def test_a_column_may_share_its_name_with_a_value(write):
    path = write(TEXT.replace(",yes", ",hired").replace(",no", ",not hired"))
    assert tallies(measure(path).audit) == tallies(measure(path, label="hired").audit) == EXPECTED


def test_a_json_array_is_not_read_as_csv(write):
    with pytest.raises(FairauditError, match=r"\.jsonl"):
        measure(write(FRAME.write_json(), "data.json"), **HIRING)
