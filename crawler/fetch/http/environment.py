"""Proxies and certificate authorities, as the environment names them.

aiohttp's own `trust_env` would send the passwords in ~/.netrc too, and costs two thread hops a request.
"""

import os
import ssl
from contextlib import suppress
from functools import cache
from ipaddress import ip_address, ip_network
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

import aiohttp
import truststore
from yarl import URL

from policies.errors import ServiceError, UsageError

_CA_VARIABLES = ("SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE")
_LOGIN_WANTED = "the proxy wants a login (HTTP 407); check the one in HTTP_PROXY and HTTPS_PROXY"


class Proxies:
    """HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY, in either case, as they stand now."""

    def __init__(self) -> None:
        self._settings = getproxies_environment()
        self._by_scheme = {
            scheme: _proxy_url(name, self._settings[name])
            for scheme in ("http", "https")
            if (name := scheme if scheme in self._settings else "all") in self._settings
        }

    @property
    def any(self) -> bool:
        return bool(self._by_scheme)

    async def send(
        self, request: aiohttp.ClientRequest, handler: aiohttp.ClientHandlerType
    ) -> aiohttp.ClientResponse:
        """An aiohttp middleware that sends each request by way of its proxy."""
        request.update_proxy(self.for_url(request.url), None, None)
        try:
            response = await handler(request)
        except aiohttp.ClientHttpProxyError as error:
            if error.status == 407:
                raise ServiceError(_LOGIN_WANTED) from None
            raise
        if response.status == 407 and request.proxy and not request.is_ssl():
            response.close()
            raise ServiceError(_LOGIN_WANTED)
        return response

    def for_url(self, url: URL) -> URL | None:
        """Return the proxy to go through, if any."""
        proxy = self._by_scheme.get(url.scheme)
        return None if proxy is None or self._exempts(url) else proxy

    def _exempts(self, url: URL) -> bool:
        for entry in self._settings.get("no", "").split(","):
            with suppress(ValueError):  # the entry or the host is a name
                if ip_address(url.raw_host or "") in ip_network(entry.strip(), strict=False):
                    return True
        return bool(proxy_bypass_environment(f"{url.host_subcomponent}:{url.port}", self._settings))


def tls_context() -> ssl.SSLContext:
    """Return a context that trusts the system's authorities, and those that the environment names."""
    variables = {os.environ[name]: name for name in _CA_VARIABLES if os.environ.get(name)}
    return _trusting(tuple(variables.items()))


@cache  # loading a bundle takes as long as reading ten pages
def _trusting(variables: tuple[tuple[str, str], ...]) -> ssl.SSLContext:
    # Where OpenSSL has no bundle, as in python.org's build for macOS, the system's own verifier is asked.
    # Elsewhere truststore would load the bundle again for every connection.
    bundle = ssl.get_default_verify_paths()
    has_bundle = bundle.cafile or bundle.capath
    context = ssl.create_default_context() if has_bundle else truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.set_alpn_protocols(["http/1.1"])
    for path, name in variables:
        try:
            context.load_verify_locations(*((None, path) if os.path.isdir(path) else (path, None)))
        except OSError:
            raise UsageError(f"{name} names {path}, which is not a readable file of certificates") from None
    return context


def _proxy_url(scheme: str, setting: str) -> URL:
    with suppress(ValueError):
        url = URL(setting.strip() if "://" in setting else f"http://{setting.strip()}")
        if url.scheme in ("http", "https") and url.host:
            return url
    raise UsageError(f"{scheme.upper()}_PROXY must name an HTTP proxy, as in http://proxy.example:3128")
