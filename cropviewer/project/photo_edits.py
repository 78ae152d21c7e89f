"""The steps that a person takes on a survey's cameras."""

import json
from dataclasses import asdict
from pathlib import Path

from cropviewer.core.photo_rule import Rule
from cropviewer.core.shots import Flight
from cropviewer.project.edits import Edit, change_settings
from cropviewer.project.records import FlightRecord, SurveyRecord
from cropviewer.project.sources import relative
from cropviewer.project.store import Project


def put_flight(project: Project, survey: SurveyRecord, flight: Flight, photos: Path) -> Edit:
    """The survey may come into the project in the same step. `photos` is their folder."""
    record = FlightRecord(flight, relative(photos, project.folder), survey.own_key)
    return Edit(f"add cameras to {survey.name}", (project.flights.put(survey.name, record),))


def remove_flight(project: Project, survey: str) -> Edit:
    return Edit(f"remove the cameras of {survey}", (project.flights.remove(survey),))


def set_photo_rule(project: Project, rule: Rule) -> Edit:
    return change_settings(
        project, "change the rule for photos", photo_rule=json.dumps(asdict(rule))
    )
