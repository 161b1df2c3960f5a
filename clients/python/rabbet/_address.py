"""Where a server is, and how to be let in."""

import ipaddress
import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from rabbet.errors import AuthenticationError, InvalidRequestError

_DEFAULT_PORT = 8815


@dataclass(frozen=True)
class Address:
    url: str
    token: str = field(repr=False)
    is_local: bool
    tls_roots: bytes | None = field(default=None, repr=False)

    @classmethod
    def of(cls, url: str, token: str | None, tls_roots: str | os.PathLike[str] | None = None) -> "Address":
        """Reads the token and the certificates here, so that another machine that is given the address needs neither.

        Without a token: RABBET_TOKEN, or else the one that a local server left for this user.
        """
        try:
            parts = urlsplit(url)
            port = parts.port or _DEFAULT_PORT
        except ValueError:
            raise _malformed(url) from None
        host = parts.hostname
        if parts.scheme not in ("grpc", "grpc+tcp", "grpc+tls") or not host:
            raise _malformed(url)
        is_local = _is_loopback(host)
        if parts.scheme != "grpc+tls" and (tls_roots or not is_local):
            raise InvalidRequestError(f"{url} would carry the token and tables unencrypted; use grpc+tls://")
        token = token or os.environ.get("RABBET_TOKEN") or (_token_left_for(port) if is_local else None)
        if not token:
            raise AuthenticationError(f"there is no token for {url}; pass token, or set RABBET_TOKEN")
        # gRPC aborts the process on a header that it cannot send.
        if not re.fullmatch("[!-~]+", token.strip()):
            raise AuthenticationError("a token is printable ASCII without spaces")
        if not tls_roots and parts.scheme == "grpc+tls":
            tls_roots = os.environ.get("RABBET_TLS_ROOTS")
        roots = Path(tls_roots).read_bytes() if tls_roots else None
        return cls(f"{parts.scheme}://{f'[{host}]' if ':' in host else host}:{port}", token.strip(), is_local, roots)


def _malformed(url: str) -> InvalidRequestError:
    return InvalidRequestError(f"the URL must be grpc://HOST:PORT or grpc+tls://HOST:PORT, not {url!r}")


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _token_left_for(port: int) -> str | None:
    try:
        return (Path.home() / ".rabbet" / f"token-{port}").read_text()
    except OSError:
        return None
