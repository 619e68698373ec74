"""What goes to a person or comes from one: tables, charts, progress bars and signals.

`tables` lays out a table of text, and `tabular` is the base class of the results that can be shown as such tables.
`figures` has what all pictures share. What a study's tables and pictures show is decided in `studies`.
"""
