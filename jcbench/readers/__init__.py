"""Users' files in; tables, items, rubrics and study files out."""
