"""Fields of any length are read, and the csv module's limit is left alone."""

import csv
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

import fairaudit
from fairaudit.io.records import RecordTooLongError, split_records


@contextmanager
def callers_limit(limit):
    earlier = csv.field_size_limit(limit)
    try:
        yield
    finally:
        csv.field_size_limit(earlier)


def test_the_length_is_that_of_a_record_over_all_its_lines():
    assert len(list(split_records(["abcd\n"] * 5, ",", 10))) == 5
    with pytest.raises(RecordTooLongError):
        list(split_records(['"abc\n', "abcd\n", 'abc"\n'], ",", 10))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_long_fields_are_read_on_threads_without_a_change_to_the_callers_limit(tmp_path, monkeypatch, encoding):
    essay = '"' + 'She said ""yes"", twice.\n'.rjust(50_000, "x") * 20 + '"'
    rows = [f"F,yes,{essay}", f"M,no,{'y' * 1_000_000}", *["F,no,a", "M,yes,b", "M,yes,c"] * 10]
    path = tmp_path / "long.csv"
    path.write_text("\n".join(["sex,hired,essay", *rows]), encoding=encoding)

    def women_selected(_):
        report = fairaudit.measure(path, label="hired", favorable="yes", sensitive="sex", encoding=encoding)
        counts = report.audit.group(sex="F").counts
        return counts["selected"], counts["decided"]

    changes = []
    with callers_limit(1000), monkeypatch.context() as patch, ThreadPoolExecutor(3) as threads:
        patch.setattr(csv, "field_size_limit", lambda *limit: changes.extend(limit))
        assert list(threads.map(women_selected, range(3))) == [(1, 11)] * 3
    assert not changes
