"""The page that shows a live table or a review.

shapes.py declares the JSON data that the page is given, static/ holds the scripts and styles that draw that data, and
document.py packs them into one HTML file. The data never holds dice to come or a sealed answer, and the scripts work
out no rule of the game.
"""
