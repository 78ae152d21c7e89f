"""How long work on LAI will take, so that a form can say so before it starts."""

_SCENE_S, _STEP_S = 0.15, 0.12  # on two cores


def duration(scenes: int, steps: int) -> str:
    minutes = max(round((scenes * _SCENE_S + steps * _STEP_S) / 60), 1)
    return f"about {minutes} min" if minutes < 120 else f"about {minutes / 60:.0f} h"
