"""The page's own files.

page.html is the frame, with the buttons of the header, and main.js is the entry point. The other scripts are:

    table.js       the live table: it wires the header's controls, and draws each state that the server sends
    connection.js  the requests to the server
    board.js       the dice, the odd sums seen and the seats, in a live table and in a review
    panel.js       the buttons for what a person can do now
    options.js     one legal move, on a button or in a list
    result.js      the scores of a finished game
    news.js        what has happened since the person's last move, and the log
    alerts.js      a server that has gone, and a command or a save that failed
    setup.js       the dialog for a new game
    rules.js       the primer and the dialog of the rules, with the list of keys
    review.js      a game to step through, with graph.js for its chances and totals.js for its luck and skill
    presses.js     lets a key press the button that names it in `aria-keyshortcuts`
    entries.js     lets real dice be typed ahead, without a lost press
    dom.js         builds elements
    art.js         the faces of dice and the signs of jokers
    types.js       the shapes of the data, as in ../shapes.py

In page.html, the class `served` marks a control that only a live table shows. That file is filled in by `str.format`,
so a brace of its own must be doubled.
"""
