"""How targets move. Each module declares a motion's keys and its curve, and is listed here."""

from . import keys, orbit, point, sweep, waypoints

__all__ = ["keys", "orbit", "point", "sweep", "waypoints"]
