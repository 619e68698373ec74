"""Tables, charts and progress bars."""
