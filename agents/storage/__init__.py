"""A typed record for each file format, and the migrations. Nothing else knows of an old version."""
