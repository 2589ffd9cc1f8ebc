import pytest

from terrace.errors import ProjectError
from terrace.plan.known import Known
from terrace.plan.size import is_small
from terrace.spark.jars import maven_mirror
from terrace.spark.java import require_java
from tests.sandbox import Sandbox
from tests.shop import SHOP, sell


@pytest.mark.parametrize(("release", "found"), [("17.0.9", 17), ("21", 21), ("1.8.0_392", None), ("25.0.1", None)])
def test_only_a_java_that_spark_supports_is_used(tmp_path, monkeypatch, release, found):
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/java").touch(0o755)
    (tmp_path / "release").write_text(f'JAVA_VERSION="{release}"\n')
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    if found:
        assert require_java()[1] == found
    else:
        with pytest.raises(ProjectError, match=r"^Spark does not run on Java (8|25)\. Install Java 21 or 17[^\n]*$"):
            require_java()


@pytest.mark.parametrize(("covers", "is_used"), [("central", True), ("*", True), ("*,!central", False), ("own", False)])
def test_a_maven_mirror_is_used_if_it_covers_central(tmp_path, covers, is_used):
    mirror = f"<mirror><mirrorOf>{covers}</mirrorOf><url> file:///mirror </url></mirror>"
    (settings := tmp_path / "settings.xml").write_text(
        f'<settings xmlns="urn:m"><mirrors>{mirror}</mirrors></settings>'
    )
    assert maven_mirror(settings) == ("file:///mirror" if is_used else None)


def test_a_large_waiting_file_makes_a_run_large(tmp_path):
    box = Sandbox(tmp_path, SHOP)
    file = sell(box, "03-01", "1,03-01,10")
    assert is_small(Known(box.project), box.project.nodes)
    with file.open("ab") as stream:
        stream.truncate(100_000_000)
    assert not is_small(Known(box.project), box.project.nodes)
