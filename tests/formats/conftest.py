import pyarrow as pa
import pytest

from terrace.formats.blocks import UnreadableFile
from terrace.formats.options import ReadOptions
from terrace.formats.read import read_file


@pytest.fixture
def blocks(tmp_path):
    def read_blocks(content, name="data.csv", **options):
        path = content
        if isinstance(content, str | bytes):
            path = tmp_path / name
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return list(read_file(path, ReadOptions(**options)))

    return read_blocks


@pytest.fixture
def read(blocks):
    """Each header as a tuple, each row as a list, and each unparsed row as its text."""

    def read_rows(*arguments, **options):
        found, header = [], None
        for block in blocks(*arguments, **options):
            assert all(column.type == pa.string() and len(column) == block.rows for column in block.columns)
            if block.header != header:
                found.append(header := block.header)
            columns = [column.to_pylist() for column in block.columns]
            for index in range(block.rows):
                cells = [column[index] for column in columns]
                text = None if block.unparsed is None else block.unparsed[index].as_py()
                assert text is None or set(cells) <= {None}
                found.append(cells if text is None else text)
        return found

    return read_rows


@pytest.fixture
def refusal(blocks):
    def message(*arguments, **options):
        with pytest.raises(UnreadableFile) as caught:
            blocks(*arguments, **options)
        return str(caught.value)

    return message
