"""The table as text and as a picture, and moves told in words."""
