"""Molen: declare a mechanism, and get its motion. The names in `__all__` are the public API."""

from . import maths
from .api.cutting import cut
from .api.examples import examples
from .api.kinematics import IkResult
from .api.mechanism import Mechanism, load
from .api.paths import load_path, save_path
from .api.ratios import ratio
from .api.result import Result
from .api.sweep import Sweep, sweep
from .model.errors import InputError, MechanismError, MolenError, MolenWarning
from .solver.multibody.constraints.base import Constraint, Pose

__version__ = "0.1.0"
__all__ = [
    "Constraint",
    "IkResult",
    "InputError",
    "Mechanism",
    "MechanismError",
    "MolenError",
    "MolenWarning",
    "Pose",
    "Result",
    "Sweep",
    "cut",
    "examples",
    "load",
    "load_path",
    "maths",
    "ratio",
    "save_path",
    "sweep",
]


def register() -> None:
    """Blender calls this when the extension is enabled."""
    from . import registration

    registration.register()


def unregister() -> None:
    from . import registration

    registration.unregister()
