"""The address of a file in an object store, which keeps its credentials to itself."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar
from urllib.parse import parse_qsl, quote, unquote

from rarescore.errors import InputError
from rarescore.inputs.files.parts import shown

T = TypeVar("T")

_SCHEMES = {name: name for name in ("s3", "gs", "abfs", "abfss", "hdfs", "viewfs")}
_SCHEMES |= {"s3a": "s3", "s3n": "s3", "gcs": "gs"}
_ADDRESS = re.compile(
    r"""(?isx) .*? (?P<scheme> [a-z0-9]* ) (?: (?<=[dw]fs) :[/\\]{1,2} | :[/\\]+ )
    # Secrets are pasted with their slashes, so only Hadoop's host:port/ is told from user:secret/.
    (?: (?P<user> (?: (?! (?<=[dw]fs://) [^/@]*:\d+/ ) [^/?@]*:[^@]*@ )? (?: [^/?]*@ )? ) )
    (?P<place> .*? )
    # Any other question mark belongs to a glob.
    (?: \? (?P<query> [^/=?]*=.* ) )?"""
)
_PUBLIC_OPTIONS = ("region", "scheme", "endpoint_override")


def is_address(path: str) -> bool:
    """`pathlib` leaves an address only one of its two slashes."""
    has_scheme = re.match(r"(?i)[a-z][a-z0-9]+:[/\\]", path) and not os.path.exists(path)
    return "://" in path or bool(has_scheme)


class Address:
    """Its text, its repr, its pickle and its errors have no user, secret or signature."""

    def __init__(self, given: str) -> None:
        found = _ADDRESS.fullmatch(given.strip())
        assert found
        self._written_scheme = found["scheme"].lower()
        self.scheme = _SCHEMES.get(self._written_scheme)
        # Nothing says where an unknown kind of address has its secrets.
        user, place, query = found.group("user", "place", "query") if self.scheme else ("", "", "")
        name, _, secret = user.removesuffix("@").partition(":")
        if self._written_scheme.startswith("abfs") and name:  # it names the container
            self._container, name = f"{name}@", ""
        else:
            self._container = ""
        self._place = place.rstrip("/")
        self._user, self._secret = unquote(name), unquote(secret)
        self._options = [option for option in (query or "").split("&") if option]
        self._lost_credentials = False

    def __str__(self) -> str:
        return f"{self._written_scheme}://{self._container}{self._place or '...'}"

    __fspath__ = __str__

    def __repr__(self) -> str:
        return repr(str(self))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Address) and self.__getstate__() == other.__getstate__()

    def __hash__(self) -> int:
        return hash(str(self))

    def __getstate__(self) -> dict[str, Any]:
        state = {key: value for key, value in vars(self).items() if key != "_opened"}
        # Google's and Hadoop's user alone is no credential.
        is_named = not self._secret and self.scheme in ("gs", "hdfs", "viewfs")
        public = list(filter(_is_public, self._options))
        kept = {"_user": self._user if is_named else "", "_secret": "", "_options": public}
        return state | kept | {"_lost_credentials": state != state | kept or self._lost_credentials}

    def __deepcopy__(self, memo: object) -> Address:
        return self

    @property
    def path(self) -> str:
        """As its file system spells it."""
        return self.ask(lambda _: self._opened[1])

    def name_of(self, path: str) -> str:
        """Another path in the same store, for a message."""
        return shown(
            str(self).removesuffix(self.path.partition("/")[2]).rstrip("/")
            + "/"
            + path.partition("/")[2]
        )

    def ask(self, request: Callable[[Any], T]) -> T:
        """Put a request to the file system. Whatever fails says why, without the credentials."""
        if self.scheme is None:
            raise InputError(
                f"{shown(str(self))} is not a local path, nor in a store that can be read: s3, gs, "
                "abfs or hdfs. Download it, or pipe it in."
            )
        if self._lost_credentials:
            raise InputError(
                f"{shown(str(self))} was given with credentials, which a pickle leaves behind. Ask "
                "for further columns before pickling, or keep the credentials in the environment."
            )
        try:
            return request(self._opened[0])
        except (InputError, MemoryError):
            raise
        except Exception as error:
            cause = self._scrubbed(str(error))
        # Raised out here, so that the first error, which may quote the address, is not attached.
        raise InputError(
            f"{shown(str(self))} cannot be read: {cause}. Check the address and the credentials."
        )

    def delta_options(self) -> dict[str, str]:
        """What the address says of an S3 store, in the words of deltalake's own client."""
        if self.scheme != "s3" and (self._secret or self._options):
            raise InputError(
                f"{shown(str(self))} is a Delta table, whose reader takes its credentials and "
                "options from the environment. Set them there, and leave them out of the address."
            )
        if self.scheme != "s3":
            return {}
        given = dict(parse_qsl("&".join(self._options)))
        endpoint = given.get("endpoint_override", "")
        if endpoint and "://" not in endpoint:
            endpoint = f"{given.get('scheme', 'https')}://{endpoint}"
        options = {
            "aws_access_key_id": self._user,
            "aws_secret_access_key": self._secret,
            "aws_region": given.get("region", ""),
            "aws_endpoint_url": endpoint,
            "allow_http": "true" if endpoint.startswith("http:") else "",
        }
        return {key: value for key, value in options.items() if value}

    def without_credentials(self) -> str:
        return f"{self.scheme}://{self._container}{quote(self._place, safe='/:')}"

    @cached_property
    def _opened(self) -> tuple[Any, str]:
        from pyarrow.fs import FileSystem

        user = self._container.removesuffix("@") or quote(self._user, safe="")
        user += f":{quote(self._secret, safe='')}" if self._secret else ""
        uri = f"{self.scheme}://{user}{'@' if user else ''}{quote(self._place, safe='/:')}"
        query = "&".join(self._options)
        system, path = FileSystem.from_uri(f"{uri}?{query}" if query else uri)
        return system, path

    def _scrubbed(self, text: str) -> str:
        values = [each.partition("=")[2] for each in self._options if not _is_public(each)]
        secrets = {self._user, self._secret, *values, *map(unquote, values)} - {""}
        secrets |= {quote(secret, safe="") for secret in secrets}
        text = re.sub(r"\w+://[^\s'\"]*[@?][^\s'\"]*", "...", text)
        for secret in sorted(secrets, key=len, reverse=True):
            edge = r"\b" if len(secret) < 4 else ""  # a permission such as sp=r is in every word
            text = re.sub(edge + re.escape(secret) + edge, "...", text)
        return " ".join(text.split())[:400].rstrip(". ")


def _is_public(option: str) -> bool:
    key, _, value = option.partition("=")
    return key in _PUBLIC_OPTIONS and "@" not in unquote(value)
