"""The table in a browser.

The page posts a command to server.py, which checks the request and hands it to the `Host`. The host has the `Lobby` set
up a new game, or lets the present `BrowserGame` make a move. It then publishes the state that the page draws.

The page's HTML is the same for every table. Whatever the page must know, even of the command's flags, reaches it in
that state: the `TableState` of page/shapes.py, which the host puts together.
"""
