"""The guards of the server, and how it starts and ends."""

import json
import socket
import sys
import threading
import urllib.parse
import urllib.request
from pathlib import Path

import pytest
from helpers import wait_until
from served import serving

from twod_agents.play.browser.server import MAX_BODY
from twod_env import Replay

SLOW = """
import pathlib, time

def agent(observation, action_mask):
    pathlib.Path("thinking").touch()
    time.sleep(600)
"""


def step(version, padding=0):
    return json.dumps({"do": "step", "version": version}).encode() + b" " * padding


@pytest.mark.slow
def test_it_refuses_strangers_outlasts_a_slow_agent_and_saves_on_ctrl_c():
    Path("slow.py").write_text(SLOW)
    with serving("--against", "slow.py:agent", "--save", "game.json", "--jokers", "none", "--rounds", 1) as server:
        assert server.origin.startswith("http://127.0.0.1:")
        for route, body in (("", None), ("state", None), ("review", None), ("command", step(0))):
            for wrong in ({"query": ""}, {"query": "token=%C3%A9"}, {"Host": "example.org"}, {"Origin": "null"}):
                assert server.request(route, body, **wrong)[0] == 403
        assert server.request("command", step(0), Origin="http://127.0.0.1:1")[0] == 403
        assert server.request("state", Host="localhost.example.org:9000")[0] == 403
        assert server.request("state", Host="localhost:9000", Origin=server.origin)[0] == 403
        assert server.request("state", Host="localhost:9000", Origin="http://localhost:9000")[0] == 200  # forwarded
        assert server.request("command", step(0, MAX_BODY))[0] == 413
        for body in (b"", b"\xff", b"[]", b"[" * 9000, b'{"do": "quit", "version": 0}', b'{"do": "step"}'):
            assert server.request("command", body)[0] == 400
        status, headers, _ = server.request("")
        assert (status, server.request("review")[0], server.state()["version"]) == (200, 404, 0)
        assert "frame-ancestors 'none'" in headers["Content-Security-Policy"]
        assert headers["X-Content-Type-Options"] == "nosniff"

        server.request("command", step(0), Origin=server.origin)
        wait_until(lambda: server.state()["version"] == 1)
        assert json.loads(server.request("command", step(1))[2])["version"] == 1  # answered, though the agent is not
        wait_until(Path("thinking").exists)
        assert server.state()["scene"]["toAct"] == 1 and "--against slow.py:agent" in server.interrupt()
    assert len(Replay.load("game.json").moves) == 1


def test_the_browser_is_given_a_private_file_and_not_the_token(twod, monkeypatch):
    seen = {}
    has_opened = threading.Event()

    def browser(address):
        redirect = Path(urllib.request.url2pathname(urllib.parse.urlsplit(address).path))
        seen.update(
            address=address, redirect=redirect, text=redirect.read_text(), others=redirect.parent.stat().st_mode & 0o77
        )
        has_opened.set()

    monkeypatch.setattr("webbrowser.open", browser)
    monkeypatch.setattr("uvicorn.Server.run", lambda *_: has_opened.wait(60))
    address = twod("play", "--browser", "--against", "odds").split()[4]
    assert address in seen["text"] and address.partition("token=")[2] not in seen["address"]
    assert seen["others"] == 0 and not seen["redirect"].exists()


def test_a_port_in_use(refused):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"cannot use port {port}" in refused("play", "--browser", "--port", port, "--save", "game.json")


@pytest.mark.parametrize("missing", ["starlette", "uvicorn"])
def test_a_missing_extra_gives_the_install_command(missing, refused, monkeypatch):
    monkeypatch.setitem(sys.modules, missing, None)
    assert 'pip install ".[web]"' in refused("play", "--browser")
