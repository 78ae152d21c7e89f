"""The steps that a person takes on LAI: turning it on, its sensors, its models and readings."""

from cropviewer.core.lai import Sensing
from cropviewer.core.readings import Readings
from cropviewer.project.edits import Edit, change_settings
from cropviewer.project.field_edits import change_survey
from cropviewer.project.store import Project


def switch_lai(project: Project, on: bool) -> Edit:
    """The models know maize only, so it is the user who says that the crop is maize."""
    label = f"turn LAI {'on' if on else 'off'}"
    return change_settings(project, label, lai_crop="maize" if on else "")


def use_lai_model(project: Project, sensor: str, file: str) -> Edit:
    """`file` is a name in models/. Empty is the shipped model, of which photos have none."""
    label = f"use {file or 'the shipped model'} for LAI"
    return change_settings(project, label, **{f"lai_{sensor}_model": file})


def set_sensing(project: Project, survey: str, sensing: Sensing) -> Edit:
    return change_survey(project, survey, f"set the sensor of {survey}", sensing=sensing)


def put_readings(project: Project, readings: Readings) -> Edit:
    """They take the place of earlier ones from a file of the same name."""
    return Edit(f"import {readings.name}", (project.lai_readings.put(readings.name, readings),))


def remove_readings(project: Project, name: str) -> Edit:
    return Edit(f"remove {name}", (project.lai_readings.remove(name),))
