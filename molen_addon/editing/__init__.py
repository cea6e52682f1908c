"""The studio's changes to a document: a declaration as plain data, which may be unfinished."""
