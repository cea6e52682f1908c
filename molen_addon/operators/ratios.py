"""Searching for tooth counts, and building the train that is chosen. The search is never saved."""

from typing import TYPE_CHECKING, Any

import bpy

from ..api import ratios
from ..model.errors import InputError, MolenError
from ..model.parts.wheels import MOST_TEETH
from ..scene.ui.widgets import meant
from .mechanisms import Builder, build_in_view

_PROPERTY = "molen_ratio"
_QUESTION = ("wanted", "stages", "source", "fewest", "most", "gears", "coaxial", "hunting")


def _teeth(name: str, default: int) -> Any:
    props: Any = bpy.props
    return props.IntProperty(
        name=name,
        description="Teeth of any gear",
        default=default,
        min=ratios.FEWEST_TEETH,
        max=MOST_TEETH,
        soft_max=200,
    )


class MOLEN_PG_train(bpy.types.PropertyGroup):
    """A line of the list. Its name is its stages."""

    if not TYPE_CHECKING:
        ratio: bpy.props.StringProperty()
        error: bpy.props.StringProperty()


class MOLEN_PG_ratio(bpy.types.PropertyGroup):
    if not TYPE_CHECKING:
        # Text, because a float property would keep only seven digits.
        wanted: bpy.props.StringProperty(
            name="Ratio",
            description="Turns of the input for one of the output, as in 6.931 or 127/50",
            default="12",
        )
        stages: bpy.props.IntProperty(
            name="Stages",
            description="Pairs of gears",
            default=ratios.STAGES,
            min=1,
            max=ratios.MOST_STAGES,
        )
        source: bpy.props.EnumProperty(
            name="Gears",
            items=[
                ("RANGE", "Range", "Any gears within a range of teeth"),
                ("LIST", "At Hand", "Only the gears that you list"),
            ],
        )
        fewest: _teeth("Min", ratios.TEETH[0])
        most: _teeth("Max", ratios.TEETH[1])
        gears: bpy.props.StringProperty(
            name="Teeth",
            description="The teeth of each gear that you have, as in 20, 20, 35, 127",
        )
        coaxial: bpy.props.BoolProperty(
            name="Coaxial",
            description="Input and output on one axis, by the same sum of teeth in every stage",
        )
        hunting: bpy.props.BoolProperty(
            name="Hunting",
            description="No common factor between mates, so that every tooth meets every other",
        )
        module: bpy.props.FloatProperty(
            name="Module (mm)", description="The size of the teeth", default=1, min=0.01, max=1000
        )
        trains: bpy.props.CollectionProperty(type=MOLEN_PG_train)
        chosen: bpy.props.IntProperty(name="Train", description="Pinion:wheel, and the error")
        error: bpy.props.StringProperty()
        asked: bpy.props.StringProperty()  # the question that `trains` or `error` answers


def search_of(context: Any) -> Any:
    return getattr(context.window_manager, _PROPERTY)


def _question(search: Any) -> str:
    return repr([getattr(search, name) for name in _QUESTION])


def is_answered(search: Any) -> bool:
    """Return whether the listed trains still answer the search, with no field changed since."""
    return bool(search.asked == _question(search))


def _found(search: Any) -> list[ratios.Train]:
    listed = search.source == "LIST"
    return ratios.ratio(
        search.wanted,
        search.stages,
        teeth=None if listed else (search.fewest, search.most),
        gears=ratios.teeth_in(search.gears) if listed else None,
        coaxial=search.coaxial,
        hunting=search.hunting,
    )


class MOLEN_OT_find_trains(bpy.types.Operator):
    """List the gear trains that come nearest to the ratio, best first"""

    bl_idname = "molen.find_trains"
    bl_label = "Find Trains"

    def execute(self, context: Any) -> Any:
        search = search_of(context)
        search.trains.clear()
        search.chosen, search.error, search.asked = 0, "", _question(search)
        try:
            trains = _found(search)
        except MolenError as error:
            search.error = str(error)
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        for train in trains:
            line = search.trains.add()
            line.name, line.error = ratios.stages_text(train), ratios.error_text(train)
            line.ratio = f"{float(train.ratio):.10g}"
        return {"FINISHED"}


class MOLEN_OT_build_train(Builder):
    """Build the chosen train as a new mechanism"""

    bl_idname = "molen.build_train"
    bl_label = "Build Train"

    @classmethod
    def poll(cls, context: Any) -> bool:
        search = search_of(context)
        if not (search.trains and is_answered(search)):
            cls.poll_message_set("Find trains first")
            return False
        return super().poll(context)

    def execute(self, context: Any) -> Any:
        return self.attempt(context, lambda: self._chosen(context))

    def _chosen(self, context: Any) -> bpy.types.Object:
        search = search_of(context)
        trains = _found(search)
        if not 0 <= search.chosen < len(trains):
            raise InputError("choose a train from the list")
        module = float(meant(search.module))
        return build_in_view(context, trains[search.chosen].mechanism(module), "", None)


def register() -> None:
    props: Any = bpy.props
    setattr(bpy.types.WindowManager, _PROPERTY, props.PointerProperty(type=MOLEN_PG_ratio))


def unregister() -> None:
    delattr(bpy.types.WindowManager, _PROPERTY)


CLASSES = (MOLEN_PG_train, MOLEN_PG_ratio, MOLEN_OT_find_trains, MOLEN_OT_build_train)
