"""What goes to a person or comes from one: tables, charts, progress bars and signals."""
