"""A report's tables, pictures and files."""
