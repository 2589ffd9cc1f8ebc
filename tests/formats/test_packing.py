import gzip
import io
import zipfile

import pytest
from pydantic import ValidationError

from terrace.formats import limits
from terrace.formats.options import ReadOptions

TEXT = "a,b\n" + "".join(f"{n},{n * n}\n" for n in range(500))


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def test_packed_files_give_the_plain_rows(read):
    packed = gzip.compress(TEXT.encode())
    assert read(TEXT)[-1] == ["499", "249001"]
    assert read(packed, "a.CSV.GZ") == read(packed, "a.csv") == read(TEXT, "a.csv.gz") == read(TEXT)
    assert read(zipped({"a.txt": TEXT}), "a.ZIP") == read(zipped({"a.csv.gz": packed}), "a.zip") == read(TEXT)


def test_members_come_in_order_without_the_documents_beside_them(blocks):
    litter = [
        "__MACOSX/._z.csv",
        ".DS_Store",
        "in/",
        "README.txt",
        "LICENSE",
        "guide.pdf",
        "notes.txt",
        "~$a.xlsx",
    ]
    members = {**dict.fromkeys(litter, b"\xff"), "z.csv": "a,b\n1,2\n", "in/a.jsonl": '{"c": 3}'}
    found = [(block.member, block.header) for block in blocks(zipped(members), "a.zip")]
    assert found == [("z.csv", ("a", "b")), ("in/a.jsonl", ("c",))]


def test_member_that_may_be_data_is_never_skipped_unasked(read, refusal):
    content = zipped({"in/a.csv": "a,b\n1,2\n", "more.txt": "a,b\n3,4\n"})
    assert "`members`" in refusal(content, "a.zip")
    assert read(content, "a.zip", members="A*.csv") == [("a", "b"), ["1", "2"]]
    assert "in/a.csv, more.txt" in refusal(content, "a.zip", members="*.json")


def test_data_named_like_a_document_is_read(read):
    content = zipped({"licences_2026.txt": "a,b\n1,2\n", "license_plates.txt": "a,b\n3,4\n"})
    assert read(content, "a.zip")[1:] == [["1", "2"], ["3", "4"]]


def test_fault_names_its_member(refusal):
    assert refusal(zipped({"in.csv": 'a,b\n1,"x\n'}), "a.zip").startswith("in.csv, line 2:")


@pytest.mark.parametrize("keep", [1, 5, 100, -20, -3])
def test_cut_archive_is_refused(refusal, keep):
    assert "cut short" in refusal(zipped({"a.csv": TEXT})[:keep], "a.zip")
    assert "cut short" in refusal(gzip.compress(TEXT.encode())[: keep + 1], "a.csv.gz")


def test_changed_byte_is_refused(refusal):
    content = bytearray(zipped({"a.csv": TEXT}))
    content[300] ^= 1
    assert refusal(bytes(content), "a.zip").startswith("a.csv")


def test_unpacked_size_is_limited(refusal, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 1000)
    text = b"a,b\n" * 200_000
    assert "250 times" in refusal(gzip.compress(text), "a.csv.gz")
    assert "250 times" in refusal(zipped({"a.csv": text}), "a.zip")


def test_unknown_extension_needs_the_format(read, refusal):
    assert "`format`" in refusal(TEXT, "a.export")
    assert read(TEXT, "a.export", format="csv")[0] == ("a", "b")


@pytest.mark.parametrize(
    "options",
    [{"encoding": "ansi1"}, {"encoding": "zip"}, {"delimiter": "||"}, {"columns": ["a"], "widths": [1, 2]}],
)
def test_impossible_options_are_refused_when_declared(options):
    with pytest.raises(ValidationError):
        ReadOptions(**options)


def test_real_extract_is_read_in_small_blocks(blocks, shared_data):
    found = blocks(shared_data / "nhs-rtt/2026-02_rtt_full_extract_zip.zip")
    assert sum(block.rows for block in found) == 181_233
    assert {(len(block.header), block.unparsed) for block in found} == {(121, None)}
    assert max(sum(column.nbytes for column in block.columns) for block in found) < 20_000_000


@pytest.mark.parametrize(("mark", "offset"), [(b"PK\x01\x02", 6), (b"PK\x05\x06", 18)])
def test_damaged_zip_directory_is_refused(refusal, mark, offset):
    content = bytearray(zipped({"a.csv": TEXT}))
    content[content.rindex(mark) + offset] = 0x7F
    assert "damaged" in refusal(bytes(content), "a.zip")
