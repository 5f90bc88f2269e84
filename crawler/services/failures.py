"""aiohttp's errors in our terms. Their own text may quote headers and passwords, so none of it is kept."""

import os
import ssl

import aiohttp
from aiohttp.http_exceptions import HttpProcessingError

from policies.errors import Fault, PageError

CUT_SHORT = "the body was cut short"
NETWORK_ERRORS = (aiohttp.ClientError, HttpProcessingError, OSError)


def explain(error: Exception, deadline_seconds: float) -> PageError:
    """Return the error to raise in place of one of `NETWORK_ERRORS`."""
    match error:
        case aiohttp.ClientHttpProxyError(status=status):
            fault = Fault.UNREACHABLE if status >= 500 else Fault.BUSY if status == 429 else Fault.HOST_CLOSED
            return PageError(fault, f"the proxy answered HTTP {status}")
        case aiohttp.ClientProxyConnectionError():
            return PageError(Fault.UNREACHABLE, "no connection to the proxy")
        case aiohttp.ClientConnectorCertificateError(
            certificate_error=ssl.SSLCertVerificationError() as cause
        ):
            return PageError(Fault.INSECURE, f"untrusted certificate: {cause.verify_message}")
        case aiohttp.ClientSSLError():
            return PageError(Fault.INSECURE, "no secure connection could be agreed; is the site http only?")
        case aiohttp.ClientConnectorDNSError():
            return PageError(Fault.UNREACHABLE, "the host name was not found")
        case aiohttp.ClientConnectorError(errno=int(number)):
            return PageError(Fault.UNREACHABLE, f"no connection: {os.strerror(number).lower()}")
        case aiohttp.ClientConnectorError() | aiohttp.ConnectionTimeoutError():
            return PageError(Fault.UNREACHABLE, "no connection: the host did not answer")
        case TimeoutError():
            return PageError(Fault.BUSY, f"timed out after {deadline_seconds:g} s")
        case aiohttp.InvalidURL():
            return PageError(Fault.UNFIT, "not a web address")
        case aiohttp.ClientPayloadError():
            return PageError(Fault.BUSY, CUT_SHORT)
        case aiohttp.ClientResponseError():
            return PageError(Fault.UNFIT, "the reply is not valid HTTP")
    return PageError(Fault.BUSY, "the connection was dropped")
