"""Says why the survey on the map has no biomass, or why its biomass is in doubt."""

from cropviewer.gui.actions import Actions
from cropviewer.gui.field.notice import Notice
from cropviewer.gui.field.surveyor import Surveyor
from cropviewer.gui.session import Session
from cropviewer.gui.stepwise import Stepwise
from cropviewer.gui.widgets import button
from cropviewer.project.biomass_edits import use_biomass_model


class BiomassNotice(Notice):
    def __init__(self, session: Session, surveyor: Surveyor, actions: Actions) -> None:
        self.models = button("Open Models", actions["fit_biomass"].trigger)
        self.reset = button(
            "Stop using it", lambda: session.do(use_biomass_model(session.project, ""))
        )
        super().__init__(session, surveyor, self.models, self.reset)
        self._steps = Stepwise(session, self._follow, self)

    def _follow(self) -> None:
        problem, words = self._steps.read(self._read) or ("", "")
        self.text.setText(words)
        self.reset.setVisible(bool(problem))
        # While a large survey is read it stays as it is, or the map would jump twice.
        self.setVisible(not self.isHidden() if self._steps.is_busy else bool(words))

    def _read(self) -> tuple[str, str]:
        biomass, survey = self._session.results.field.biomass, self._surveyor.survey
        if problem := biomass.problem(survey):
            return problem, f"No plot has a biomass. {problem} If you put it back, press F5."
        return "", " ".join(one.removeprefix(f"{survey}: ") for one in biomass.doubts(survey))
