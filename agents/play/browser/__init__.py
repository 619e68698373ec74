"""The table in a browser.

The page posts a command to server.py, which checks the request and hands it to the `Host`. The host has the `Lobby` set
up a new game, or lets the present `BrowserGame` make a move. It then publishes the state that the page draws.
"""
