"""The page that shows a table or a review: its data, and its files in static/."""
