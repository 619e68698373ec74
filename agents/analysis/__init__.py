"""What a judge or a listener finds in games: grades, luck, habits, reviews and exploitability."""
