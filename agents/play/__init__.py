"""Games for people: the table in a terminal or a browser, and reviews of saved games."""
