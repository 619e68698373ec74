"""The table's server. Any page that a person has open can reach loopback, so it guards itself as Jupyter does."""

import contextlib
import re
import secrets
import socket
import tempfile
import threading
import webbrowser
from collections.abc import Awaitable, Callable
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

from ..page.document import document
from ..review_page import html_of
from .host import COMMANDS, Host

MAX_BODY = 16_384  # bytes
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1])(:[0-9]+)?")  # A forwarded port has another number.
_HEADERS = {
    "Content-Security-Policy": "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",  # The address holds the token.
    "Cache-Control": "no-store",
}
Endpoint = Callable[[Request], Awaitable[Response]]


def make_app(host: Host, token: str) -> Starlette:
    def refusal(request: Request) -> Response | None:
        own = request.headers.get("host", "")
        if not _OWN_HOST.fullmatch(own) or request.headers.get("origin", f"http://{own}") != f"http://{own}":
            return PlainTextResponse("This table answers only its own page.", 403)
        if not secrets.compare_digest(request.query_params.get("token", "").encode(), token.encode()):
            return PlainTextResponse("Open the whole address that `twod play --browser` printed, with its token.", 403)
        return None

    def guarded(endpoint: Endpoint) -> Endpoint:
        async def answer(request: Request) -> Response:
            response = refusal(request) or await endpoint(request)
            response.headers.update(_HEADERS)
            return response

        return answer

    async def page(_: Request) -> Response:
        return HTMLResponse(document("2D"))

    async def state(request: Request) -> Response:
        now = host.state
        return (
            Response(status_code=204) if request.query_params.get("seen") == str(now["version"]) else JSONResponse(now)
        )

    async def command(request: Request) -> Response:
        try:
            if not isinstance(given := parse_json(await request.body(), "the command"), dict):
                raise InputError("a command must be a JSON object")
            kind, version = (
                one_of("command", given.get("do"), COMMANDS),
                whole_number("version", given.get("version"), 0),
            )
        except InputError as error:
            return PlainTextResponse(str(error), 400)
        return JSONResponse(await run_in_threadpool(host.command, kind, version, given))

    async def review(_: Request) -> Response:
        if not isinstance(data := host.state["review"], dict):
            return PlainTextResponse("The game is not over yet.", 404)
        return HTMLResponse(html_of(data), headers={"Content-Disposition": 'attachment; filename="2d-review.html"'})

    routes = [Route(path, guarded(each)) for path, each in {"/": page, "/state": state, "/review": review}.items()]
    return Starlette(routes=[*routes, Route("/command", guarded(command), methods=["POST"])], max_body_size=MAX_BODY)


def listen(port: int) -> socket.socket:
    """On loopback alone. Port 0 is any free one."""
    try:
        return socket.create_server(("127.0.0.1", whole_number("the port", port, 0, 65_535)))
    except OSError as error:
        reason = (error.strerror or "").partition(" (")[0].lower()
        raise InputError(f"cannot use port {port}: {reason}. Choose another, or drop --port") from None


def serve(host: Host, listener: socket.socket, opens: bool) -> None:
    """Until Ctrl-C."""
    port, token = listener.getsockname()[1], secrets.token_urlsafe(24)
    config = uvicorn.Config(make_app(host, token), log_config=None, log_level="error", lifespan="off", ws="none")
    address = f"http://127.0.0.1:{port}/?token={token}"
    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as stack:
        print(f"The table is at {address}\nPress Ctrl-C to close it.", flush=True)
        if opens:
            # The browser's arguments show in the process list, so it gets a private file that leads to the address.
            door = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="twod-")), "table.html")
            door.write_text(f'<!doctype html><meta http-equiv="refresh" content="0; url={address}">')
            # Some browsers do not return until they are closed.
            threading.Thread(target=webbrowser.open, args=(door.as_uri(),), daemon=True).start()
        uvicorn.Server(config).run([listener])
