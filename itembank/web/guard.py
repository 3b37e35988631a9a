"""Who may ask, and what a page may run.

Any web page that the user has open can send requests to this machine, and any other user of the
machine can connect to it. The token keeps out both. The other checks guard against pages again.
"""

import secrets

from flask import Response, abort, redirect, request
from werkzeug.wrappers import Response as Reply

from itembank.web.visit import here, site

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self' 'unsafe-inline'; "
    "img-src 'self' data:; connect-src 'self'; form-action 'self'; base-uri 'none'; "
    "frame-ancestors 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def _is_the_token(text: str) -> bool:
    return secrets.compare_digest(text.encode(errors="replace"), site().token.encode())


def admit() -> Reply | None:
    port = site().port
    if request.headers.get("Host") not in (f"127.0.0.1:{port}", f"localhost:{port}"):
        abort(400, "This bank is served only to the machine that it is on.")
    if request.endpoint in ("static", "shared"):
        return None
    if request.method not in ("GET", "HEAD"):
        own = f"http://{request.host}"
        fetched, origin = request.headers.get("Sec-Fetch-Site"), request.headers.get("Origin")
        if fetched not in (None, "same-origin") or origin not in (None, own):
            abort(403, "That came from another site, so nothing was done.")
    cookie = f"itembank-{port}"  # cookies ignore the port, and two banks may be open
    token = request.args.get("token", "")
    if request.method == "GET" and (_is_the_token(token) or token in site().tickets):
        site().tickets.discard(token)
        reply = redirect(here(token=None), 303)
        reply.set_cookie(cookie, site().token, httponly=True, samesite="Lax")
        return reply
    if not _is_the_token(request.cookies.get(cookie, "")):
        abort(403, "Open the address that itembank serve printed when it started.")
    return None


def protect(reply: Response) -> Response:
    for name, value in _HEADERS.items():
        reply.headers.setdefault(name, value)
    return reply
