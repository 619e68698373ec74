"""The files that a study writes: its results, its replays and its report.

`files` saves what it can while the study runs. At the end `contents` puts the report together, from the `pictures`,
the `costliest` decisions and the `document` with the tables.
"""
