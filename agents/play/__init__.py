"""Games for people: the table in a terminal or a browser, and reviews of saved games.

seating.py decides who sits where, game.py plays the game, and save_file.py keeps it on disk. The two front ends,
terminal/ and browser/, only ask and show. page/ is what a browser displays, both for a live table and for a review.
"""
