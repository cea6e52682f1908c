"""How drivers move. Each module declares a motion's keys and its law, and is listed here."""

from . import constant, keys, pendulum, rock, sine, steps

__all__ = ["constant", "keys", "pendulum", "rock", "sine", "steps"]
