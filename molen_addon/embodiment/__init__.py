"""From a solved mechanism to the pieces that show it: layers, pins, posts and belts."""
