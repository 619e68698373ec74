"""The web server of the table.

Any site that a person has open can send requests to loopback, so the server guards itself as Jupyter does. It answers
only requests that carry the secret token of its address, and that come from its own page.
"""

import contextlib
import re
import secrets
import socket
import tempfile
import threading
import webbrowser
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from twod_env import InputError
from twod_env.checks import one_of, whole_number
from twod_env.records import parse_json

from ..page.document import review_document, table_document
from .host import COMMANDS, Host

MAX_BODY = 16_384  # bytes
_LOOPBACK_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1])(:[0-9]+)?")  # A forwarded port has another number.
_SECURITY_HEADERS = {
    "Content-Security-Policy": "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",  # The address holds the token.
    "Cache-Control": "no-store",
}
Endpoint = Callable[[Request], Awaitable[Response]]


class _Endpoints:
    """The answers to the page's four kinds of request."""

    def __init__(self, host: Host) -> None:
        self._host = host

    async def page(self, _request: Request) -> Response:
        return HTMLResponse(table_document())

    async def state(self, request: Request) -> Response:
        """Send the table's state, or an empty answer if the page has already `seen` this version."""
        state = self._host.state
        if request.query_params.get("seen") == str(state["version"]):
            return Response(status_code=204)
        return JSONResponse(state)

    async def command(self, request: Request) -> Response:
        """Hand a command such as {"do": "move", "version": 7, "action": 1} to the host, and send the state."""
        try:
            command = parse_json(await request.body(), "the command")
            if not isinstance(command, dict):
                raise InputError("a command must be a JSON object")
            kind = one_of("command", command.get("do"), COMMANDS)
            version = whole_number("version", command.get("version"), 0)
        except InputError as error:
            return PlainTextResponse(str(error), 400)
        state = await run_in_threadpool(self._host.command, kind, version, command)
        return JSONResponse(state)

    async def review(self, _request: Request) -> Response:
        """Send the review of the finished game as a file to download."""
        review = self._host.state["review"]
        if review is None:
            return PlainTextResponse("The game is not over yet.", 404)
        headers = {"Content-Disposition": 'attachment; filename="2d-review.html"'}
        return HTMLResponse(review_document(review), headers=headers)


def make_app(host: Host, token: str) -> Starlette:
    """The web application that serves the host's table to whoever has the token."""
    endpoints = _Endpoints(host)
    routes = [
        Route("/", _guarded(endpoints.page, token)),
        Route("/state", _guarded(endpoints.state, token)),
        Route("/review", _guarded(endpoints.review, token)),
        Route("/command", _guarded(endpoints.command, token), methods=["POST"]),
    ]
    return Starlette(routes=routes, max_body_size=MAX_BODY)


def _guarded(endpoint: Endpoint, token: str) -> Endpoint:
    """Wrap an endpoint so that it refuses strangers, and sends the security headers with every answer."""

    async def answer(request: Request) -> Response:
        response: Response
        if not _is_from_own_page(request):
            response = PlainTextResponse("This table answers only its own page.", 403)
        elif not _has_token(request, token):
            advice = (
                "Open the whole address that `twod play --browser` printed, with its token. "
                "Each start of that command prints a new address."
            )
            response = PlainTextResponse(advice, 403)
        else:
            response = await endpoint(request)
        response.headers.update(_SECURITY_HEADERS)
        return response

    return answer


def _is_from_own_page(request: Request) -> bool:
    """Whether the request is addressed to loopback by name, against DNS rebinding, and comes from no other origin."""
    host_header = request.headers.get("host", "")
    if not _LOOPBACK_HOST.fullmatch(host_header):
        return False
    origin = request.headers.get("origin")
    return origin is None or origin == f"http://{host_header}"


def _has_token(request: Request, token: str) -> bool:
    sent_token = request.query_params.get("token", "")
    return secrets.compare_digest(sent_token.encode(), token.encode())


def listen(port: int) -> socket.socket:
    """Open a socket on this port of loopback alone. Port 0 means any free port."""
    checked_port = whole_number("the port", port, 0, 65_535)
    try:
        return socket.create_server(("127.0.0.1", checked_port))
    except OSError as error:
        reason, _, _ = (error.strerror or "").partition(" (")  # Python adds the address in brackets.
        raise InputError(f"cannot use port {port}: {reason.lower()}. Choose another, or drop --port") from None


def serve(host: Host, listener: socket.socket, opens_browser: bool) -> None:
    """Print the table's address, and serve the table until Ctrl-C."""
    _, port = listener.getsockname()
    token = secrets.token_urlsafe(24)
    config = uvicorn.Config(make_app(host, token), log_config=None, log_level="error", lifespan="off", ws="none")
    address = f"http://127.0.0.1:{port}/?token={token}"
    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as stack:
        print(f"The table is at {address}\nPress Ctrl-C to close it.", flush=True)
        if opens_browser:
            stack.enter_context(_opened_in_browser(address))
        uvicorn.Server(config).run([listener])


@contextlib.contextmanager
def _opened_in_browser(address: str) -> Iterator[None]:
    """Open the address in the user's browser, by way of a private file that redirects to it.

    A browser's arguments show in the list of processes, where other users could read the token. The file is deleted
    when the context ends.
    """
    with tempfile.TemporaryDirectory(prefix="twod-") as folder:
        redirect = Path(folder, "table.html")
        redirect.write_text(f'<!doctype html><meta http-equiv="refresh" content="0; url={address}">')
        # Some browsers do not return until they are closed.
        threading.Thread(target=webbrowser.open, args=(redirect.as_uri(),), daemon=True).start()
        yield
