"""The steps that a person takes on a survey's cameras."""

from pathlib import Path

from cropviewer.core.shots import Flight
from cropviewer.project.edits import Edit
from cropviewer.project.records import FlightRecord, SurveyRecord
from cropviewer.project.sources import relative
from cropviewer.project.store import Project


def put_flight(project: Project, survey: SurveyRecord, flight: Flight, photos: Path) -> Edit:
    """The survey may come into the project in the same step. `photos` is their folder."""
    record = FlightRecord(flight, relative(photos, project.folder), survey.own_key)
    return Edit(f"add cameras to {survey.name}", (project.flights.put(survey.name, record),))


def remove_flight(project: Project, survey: str) -> Edit:
    return Edit(f"remove the cameras of {survey}", (project.flights.remove(survey),))
