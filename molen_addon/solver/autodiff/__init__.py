"""Traced arithmetic: formulas become graphs, are differentiated, and compile to flat tapes."""
