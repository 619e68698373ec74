"""The files that a study writes: its results, its replays and its report.

`files` saves what it can while the study runs. At the end `contents` puts the report together, from the `pictures`,
the `costliest` decisions and the `document` with the tables.

A new picture is a function in `pictures` (or `habit_pictures`), and a call in `_draw_pictures` in `contents`, which
gives its file name and its caption.
"""
