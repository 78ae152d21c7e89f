"""What the checks found, in the words that the window and the command share."""

import math
from collections import defaultdict

from cropviewer.core.capture import Intrinsics
from cropviewer.core.ears import HUSKS
from cropviewer.ears.camera_scale import CameraScale
from cropviewer.ears.correction import FEWEST_EARS, Comparison
from cropviewer.workflows.checks import Checks, Group, formula

_KINDS = {"none": "as measured", "scale": "by a scale", "line": "by a line"}


def camera_name(camera: Intrinsics | None) -> str:
    if camera is None:
        return "unknown camera"
    return f"camera of {camera.width} x {camera.height}, fx {camera.fx:.1f}, cx {camera.cx:.1f}"


def group_name(checks: Checks, group: Group) -> str:
    """It names only what tells the group from the project's other ears."""
    parts = [HUSKS[group.husk]] * any(one.husk for one in checks.groups)
    parts += [camera_name(group.camera)] * (len(checks.cameras) > 1)
    return _up(", ".join(parts)) or "All ears"


def agreement(found: Comparison) -> str:
    views, strays = found.stray.count(False), found.stray.count(True)
    far = sum(found.far) - strays
    kept = f" Far off, but too many to be slips: {far}." * bool(far)
    seen = f" in {views} views" * (views != found.ears)
    return (
        f"{_count(found.ears, 'ear')}{seen}{f', and {strays} set aside' * bool(strays)}. "
        f"Bias {1000 * found.bias_m:+.1f} mm, mean error {1000 * found.error_m:.1f} mm.\n"
        f"{found.held} of {len(found.pairs)} intervals hold; about 90% should.{kept}"
    )


def trial(found: Comparison) -> str:
    errors = ", ".join(f"{1000 * error:.1f} mm {_KINDS[kind]}" for kind, error in found.held_out_m)
    return errors and f"Mean error on ears kept out of the fit: {errors}."


def advice(found: Comparison) -> str:
    if found.verdict == "implausible":
        return (
            f"The measured sizes are {found.ratio:.3g} times the readings, which no correction "
            "should hide. Check the table's unit and columns, and the camera's depth unit."
        )
    if found.verdict == "mixed":
        return (
            "Too many readings are wildly unlike their ears to judge a correction. "
            "Check those rows' units and ear numbers, and the masks."
        )
    if found.verdict == "too_few":
        return f"Too few ears to judge a correction: it takes {FEWEST_EARS} of various sizes."
    correction = found.correction
    if correction.kind != "none":
        return f"A {correction.kind} helps: {formula(correction)}."
    if correction:
        return f"No correction helps, but the intervals are too narrow {formula(correction)}."
    return "No correction clearly helps."


def scale_verdict(scale: CameraScale) -> str:
    within = f"{100 * scale.ratio * math.sinh(scale.margin):.1f}%"
    error = f"{abs(scale.ratio - 1):.1%} too {'large' if scale.ratio > 1 else 'small'}"
    return {
        "right": f"No scale error shows: the ball reads {error}, give or take {within}.",
        "off": f"The scale is off: uncorrected sizes read {error}, give or take {within}.",
        "unsure": f"The ball cannot tell: it reads {error}, give or take {within}. "
        "Bring it closer, or use a larger one.",
        "disagree": "The balls disagree. Check their diameters and masks. If those are right, "
        "the error varies over the view, and no single scale corrects it.",
        "implausible": f"The ball reads {scale.ratio:.3g} times its size, which no correction "
        "should hide. Check its diameter, and the camera's intrinsics and depth unit.",
    }[scale.verdict]


def in_force(checks: Checks) -> str:
    """Every correction that is applied. Empty if there is none."""
    if not checks.corrects:
        return ""
    applied = {group: checks.correction_of(group) for group in checks.groups}
    if len(set(applied.values())) == 1:
        return f"{min(applied.values())}."
    return " ".join(f"{group_name(checks, g)}: {words or 'none'}." for g, words in applied.items())


def refitted(now: str) -> str:
    """What to tell a user whose correction has changed under them."""
    if now:
        return f"The ears or what they are checked against changed, so the correction is now: {now}"
    return "The correction was dropped: the ears, readings and balls no longer support one."


def findings(checks: Checks) -> list[str]:
    """Lines for a terminal."""
    lines = []
    for ball in checks.balls:
        if result := ball.result:
            size = result.diameter_m and f"measures {1000 * result.diameter_m:.1f} mm."
            outcome = size or f"has no size. {result.problem}"
            lines.append(f"The {1000 * ball.true_m:g} mm ball in {ball.capture} {outcome}")
    for camera, scale in checks.scales.items():
        lines.append(f"{_up(camera_name(camera))}. {scale_verdict(scale)}")
    for group, sizes in checks.comparisons.items():
        for size, found in sizes.items():
            lines.append(f"{group_name(checks, group)}, {size} against the calipers:")
            said = (say(found) for say in (agreement, trial, advice))
            lines += [f"  {line}" for words in said for line in words.splitlines()]
    reasons = defaultdict(list)
    for one in checks.left_out:
        reasons[one.reason].append(str(one.line))
    for reason, numbers in reasons.items():
        lines.append(f"Left out, line{'s' * (len(numbers) > 1)} {', '.join(numbers)}: {reason}")
    if checks.calipers or checks.balls:
        lines.append(f"Correction applied: {in_force(checks) or 'none.'}")
    return lines


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"


def _up(text: str) -> str:
    return text[:1].upper() + text[1:]
