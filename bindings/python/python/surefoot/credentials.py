"""Proof of who is calling. None of these shows its secret when printed."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Callable, Mapping
from datetime import timedelta
from typing import TypeAlias, TypedDict

from typing_extensions import Unpack

from . import _native
from ._arguments import Duration, check_names
from ._callbacks import Callback
from ._encoding import to_json


class Dpop:
    """A P-256 key that tokens are bound to: a new one, or yours as PKCS #8 DER."""

    def __init__(self, pkcs8: bytes | None = None) -> None:
        self._native = _native.Dpop(pkcs8)


class Token:
    """What a callback returns when it knows how long its token lasts.

    A bare `str` is kept until a JWT's `exp`, or else until the server refuses it.
    """

    def __init__(self, value: str, *, expires_in: Duration | None = None) -> None:
        self.value = value
        self.expires_in = expires_in


class _Provider:
    """Clients that are given the same one share its token."""

    _native: _native.Credential


class Basic(_Provider):
    """HTTP basic authentication."""

    def __init__(self, user: str, password: str) -> None:
        self._native = _native.Credential.basic(user, password)


class OAuthOptions(TypedDict, total=False):
    token_url: str | None
    """The default is the one in the API's document."""
    scope: str | None
    audience: str | None
    resource: str | None
    parameters: Mapping[str, str] | None
    """Further fields of the token request."""
    secret_in_body: bool | None
    dpop: Dpop | None


class OAuth(_Provider):
    """The client-credentials grant. Tokens are fetched when needed and renewed before expiry."""

    def __init__(self, client_id: str, client_secret: str, **options: Unpack[OAuthOptions]) -> None:
        self._native = _grant("OAuth", client_id, client_secret, None, None, options)


class TokenExchange(_Provider):
    """Acts for the subject of another token (RFC 8693)."""

    def __init__(
        self,
        subject: Credential,
        *,
        actor: Credential | None = None,
        client_id: str | None = None,
        client_secret: str | None = None,
        **options: Unpack[OAuthOptions],
    ) -> None:
        tokens = to_native(subject), None if actor is None else to_native(actor)
        self._native = _grant("TokenExchange", client_id, client_secret, *tokens, options)


Issued: TypeAlias = str | Token | Awaitable[str | Token]


class TokenCallback(_Provider):
    """A source of tokens that needs DPoP, or to be told that the server rejected the last one.

    `function` is given `True` in that case. A function that needs neither is a credential as it
    is. Either is called when there is no token, shortly before one expires, and once after a 401.
    Concurrent calls share its result.
    """

    def __init__(self, function: Callable[[bool], Issued], *, dpop: Dpop | None = None) -> None:
        source = _TokenSource(function, inspect.iscoroutinefunction(function))
        self._native = _native.Credential.callback(source, dpop._native if dpop else None)


Credential: TypeAlias = str | Basic | OAuth | TokenExchange | TokenCallback | Callable[[], Issued]


class _TokenSource(Callback):
    subject = "the credential's callback"

    def __init__(self, function: Callable[[bool], Issued], is_async: bool) -> None:
        self._function = function
        self.is_async = is_async

    def __call__(self, rejected: int, /) -> object:
        return self._function(bool(rejected))

    def resolve(self, invocation: _native.Invocation, result: object) -> None:
        token = Token(result) if isinstance(result, str) else result
        if not isinstance(token, Token):
            raise TypeError(f"a token must be a str or a Token, not {type(token).__name__}")
        life = token.expires_in
        seconds = life.total_seconds() if isinstance(life, timedelta) else life
        invocation.resolve(token.value.encode(), seconds)


def to_native(credential: Credential) -> _native.Credential:
    if isinstance(credential, str):
        return _native.Credential.token(credential)
    if isinstance(credential, _Provider):
        return credential._native
    if callable(credential):
        source = _TokenSource(lambda _: credential(), inspect.iscoroutinefunction(credential))
        return _native.Credential.callback(source, None)
    raise TypeError(f"a {type(credential).__name__} is not a credential; give a str or a function")


def _grant(
    caller: str,
    client_id: str | None,
    client_secret: str | None,
    subject: _native.Credential | None,
    actor: _native.Credential | None,
    options: OAuthOptions,
) -> _native.Credential:
    check_names(caller, options, OAuthOptions.__optional_keys__)
    dpop = options.pop("dpop", None)
    settings = to_json({"client_id": client_id, "client_secret": client_secret, **options})
    return _native.Credential.oauth(settings, subject, actor, dpop._native if dpop else None)
