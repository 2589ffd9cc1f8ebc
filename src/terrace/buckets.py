"""Paths in S3-compatible storage, with the part of `Path` that terrace uses. A folder exists while it has files."""

import errno
import io
import time
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path, PosixPath
from types import SimpleNamespace
from typing import Any, NoReturn, Self
from urllib.parse import quote

from terrace.credentials import reveal
from terrace.errors import ProjectError

SCHEMES = ("s3://", "s3a://")

write_deadlines: dict[str, float] = {}
"""When each lease of this process runs out, by the folder or file that it is on. No write is made after one has."""


@dataclass(frozen=True)
class Account:
    endpoint: str | None = None
    region: str | None = None
    access_key: str | None = None
    secret_key: str | None = None

    @cached_property
    def settings(self) -> dict[str, str]:
        return {name: reveal(value) for name in self.__match_args__ if (value := getattr(self, name))}

    @property
    def files(self) -> Any:
        try:
            from s3fs import S3FileSystem
        except ModuleNotFoundError:
            raise ProjectError("S3 storage needs an extra.", "Install `terrace-lakehouse[s3]`.") from None
        given = self.settings.get
        return S3FileSystem(
            endpoint_url=given("endpoint"),
            key=given("access_key"),
            secret=given("secret_key"),
            client_kwargs={"region_name": given("region")},
            use_listings_cache=False,
            default_block_size=8 * 2**20,
        )

    @property
    def delta_options(self) -> dict[str, str]:
        names = {"access_key": "access_key_id", "secret_key": "secret_access_key"}
        # Only an endpoint that the user spelt with http:// is reached without TLS.
        return {"allow_http": "true"} | {f"aws_{names.get(name, name)}": value for name, value in self.settings.items()}


class BucketPath(PosixPath):
    """Its parts are those of `/bucket/key`."""

    account: Account

    @classmethod
    def of(cls, url: str, account: Account) -> Self:
        path = cls("/", url.partition("://")[2])
        path.account = account
        return path

    def with_segments(self, *segments: Any) -> Self:
        path = type(self)(*segments)
        path.account = self.account
        return path

    def __str__(self) -> str:
        text = super().__str__()
        return f"s3a:/{text}" if self.root else text

    def __fspath__(self) -> NoReturn:
        raise TypeError(f"{self} is not on a disk")

    @property
    def key(self) -> str:
        """With its bucket."""
        return "/".join(self.parts[1:])

    def as_uri(self) -> str:
        return f"s3a://{quote(self.key)}"

    def resolve(self, strict: bool = False) -> Self:
        return self

    def stat(self, *, follow_symlinks: bool = True) -> Any:
        found = self._call("info", self.key)
        changed = int(found["LastModified"].timestamp() * 1e9) if "LastModified" in found else 0
        # The time is in whole seconds, so the tag is what tells apart two quick uploads of one size.
        tag = zlib.crc32(found.get("ETag", "").encode())
        return SimpleNamespace(st_size=found["size"], st_mtime_ns=changed, st_ctime_ns=tag)

    def exists(self, *, follow_symlinks: bool = True) -> bool:
        return self._kind() is not None

    def is_file(self, *, follow_symlinks: bool = True) -> bool:
        return self._kind() == "file"

    def is_dir(self, *, follow_symlinks: bool = True) -> bool:
        return self._kind() == "directory"

    def iterdir(self) -> Any:
        return (self / name for name in self._children())

    def walk(self, *_: Any, **__: Any) -> Any:
        children = self._children()
        folders = [name for name, is_folder in children.items() if is_folder]
        yield self, folders, [name for name, is_folder in children.items() if not is_folder]
        for name in folders:
            yield from (self / name).walk()

    def glob(self, pattern: Any, **_: Any) -> Iterator[Self]:
        first, _slash, rest = str(pattern).partition("/")
        if rest and not set(first) & set("*?["):
            yield from (self / first).glob(rest)
            return
        for name, is_folder in self._children().items():
            if fnmatchcase(name, first) and (is_folder or not rest):
                yield from (self / name).glob(rest) if rest else [self / name]

    def rglob(self, pattern: Any, **_: Any) -> Any:
        found = (self.with_segments("/", key) for key in self._keys() if not key.endswith("/"))
        return (path for path in found if fnmatchcase(path.name, pattern))

    def open(
        self, mode: str = "r", buffering: int = -1, encoding: Any = None, errors: Any = None, newline: Any = None
    ) -> Any:
        if "r" not in mode:
            self._require_leases()
        stream = self._call("open", self.key, f"{mode[0]}b")
        stream = io.BufferedReader(stream) if "r" in mode else stream
        return stream if "b" in mode else io.TextIOWrapper(stream, encoding or "utf-8", errors, newline)

    def read_bytes(self) -> bytes:
        return bytes(self._call("cat_file", self.key))

    def put(self, content: bytes, **condition: str) -> str:
        """One atomic write, which returns the new tag. Raises FileExistsError if the condition does not hold."""
        self._require_leases()
        try:
            return str(self.request("put_object", Body=content, **condition)["ETag"])
        except OSError as error:
            status = getattr(error.__cause__, "response", {}).get("ResponseMetadata", {}).get("HTTPStatusCode")
            if status in (409, 412):
                raise FileExistsError(errno.EEXIST, "written by another", str(self)) from None
            raise

    def request(self, operation: str, **parameters: object) -> Any:
        return self._call("call_s3", operation, Bucket=self.parts[1], Key="/".join(self.parts[2:]), **parameters)

    def mkdir(self, *_: Any, **__: Any) -> None:
        pass

    def rmdir(self) -> None:
        pass

    def unlink(self, missing_ok: bool = False) -> None:
        self._require_leases()
        self.request("delete_object")

    def remove_tree(self) -> None:
        for key in self._keys():
            self._require_leases()
            self._call("call_s3", "delete_object", Bucket=self.parts[1], Key=key.partition("/")[2])

    def hardlink_to(self, target: Any) -> None:
        self._require_leases()
        self._call("cp_file", target.key, self.key)

    def replace(self, target: Any) -> Any:
        """Not atomic: a crash can leave both."""
        target.hardlink_to(self)
        self.unlink()
        return target

    def rename(self, target: Any) -> Any:
        """Moves a folder, of which nothing is deleted until all is copied."""
        for path in self.rglob("*"):
            target.joinpath(*path.parts[len(self.parts) :]).hardlink_to(path)
        self.remove_tree()
        return target

    def _kind(self) -> str | None:
        with suppress(FileNotFoundError):
            return str(self._call("info", self.key)["type"])
        return None

    def _children(self) -> dict[str, bool]:
        """Whether each is a folder."""
        with suppress(FileNotFoundError):
            found = {each["name"][len(self.key) + 1 :]: each for each in self._call("ls", self.key, detail=True)}
            return {name: each["type"] == "directory" for name, each in found.items() if name}
        return {}

    def _keys(self) -> list[str]:
        with suppress(FileNotFoundError):
            return [key for key in self._call("find", self.key) if key != self.key]
        return []

    def _call(self, method: str, *arguments: object, **options: object) -> Any:
        files = self.account.files
        from botocore.exceptions import BotoCoreError

        try:
            return getattr(files, method)(*arguments, **options)
        except BotoCoreError as error:
            raise OSError(errno.EIO, str(error).rstrip("."), str(self)) from None
        except OSError as error:
            error.strerror, error.filename = error.strerror or str(error).rstrip("."), str(self)
            raise

    def _require_leases(self) -> None:
        if time.time() > min(write_deadlines.values(), default=float("inf")):
            raise OSError(errno.ENOLCK, "the writer's lock could not be renewed in time", str(self))


def filesystem_of(path: Path) -> Any:
    """What pyarrow needs beside `str(path)`."""
    return path.account.files if isinstance(path, BucketPath) else None
