"""Installs the last commit as users do, in a new venv, and runs the demo and both main jobs.

python packaging/try_install.py [--work FOLDER]

The wheel goes in first, with its dependencies. Then cropviewer alone is replaced: by
`pip install git+file://...`, and by the launcher. It needs git, the network and 10 GB of disk.
"""

import argparse
import csv
import os
import stat
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
AWKWARD = "Maïs d'été"
# A click on each piece of an ear in the demo.
PROMPTS = "capture,ear,x,y,include\nplot103_plant1,1,350,300,1\nplot103_plant1,1,415,455,1\n"
TRUE_LENGTH = """
import math, pathlib, sys
from cropviewer.project.store import Project
truths, center = Project.snapshot(pathlib.Path(sys.argv[1])).truths, [*map(float, sys.argv[2:])]
ears = [truth for truth in truths.values() if truth.seen_in == "plot103_plant1"]
print(min(ears, key=lambda ear: math.dist(ear.place, center)).values["true_length_mm"])
"""
WINDOW = """
import sys
from pathlib import Path
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
from cropviewer.gui import app

def look(application):
    [window] = [one for one in application.topLevelWidgets() if isinstance(one, app.MainWindow)]
    if window.ears.marker.scene:
        print("The window shows", len(window.ears.table.rows), "ears.")
        window.close()
        application.quit()
    else:
        QTimer.singleShot(500, lambda: look(application))

QApplication.exec = lambda one, run=QApplication.exec: look(one) or run()
app.open_window(Path(sys.argv[1]))
"""


class Computer:
    """Has a home and a temporary folder of its own, and knows nothing of this checkout."""

    def __init__(self, folder: Path) -> None:
        self.home, self.checkout = folder / "Zoë Müller", folder / AWKWARD
        self.venv = self.checkout / ".venv"  # where the launcher will look for it
        self.scripts = self.venv / ("Scripts" if sys.platform == "win32" else "bin")
        (temporary := self.home / "tmp é").mkdir(parents=True)
        ours = "PYTHON", "XDG_", "VIRTUAL_ENV", "HF_HOME", "HF_HUB_CACHE", "NUMBA_", "CROPVIEWER_"
        self.plain = {k: v for k, v in os.environ.items() if not k.startswith(ours)}
        self.own = self.plain | dict.fromkeys(("HOME", "USERPROFILE"), str(self.home))
        self.own |= dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(temporary))

    def install(self, *command: str | Path) -> None:
        """With the real home, which holds pip's settings and its cache."""
        subprocess.run(command, cwd=self.home, env=self.plain, check=True)

    def pip(self, *arguments: str | Path) -> None:
        self.install(self.scripts / "python", "-m", "pip", "--quiet", *arguments)

    def run(self, program: str, *arguments: str | Path, offline: bool = True) -> str:
        command = self.scripts / program, *arguments
        env = self.own | {"HF_HUB_OFFLINE": str(int(offline)), "PYTHONIOENCODING": "utf-8"}
        said = subprocess.check_output(command, cwd=self.home, env=env, timeout=1200).decode()
        print(said, end="", flush=True)
        return said.strip()

    def package(self) -> Path:
        return Path(self.run("python", "-Pc", "import cropviewer; print(*cropviewer.__path__)"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, help="where to make the venv, which is then deleted")
    if work := parser.parse_args().work:
        Path(work).mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=work) as scratch:
        try_routes(Computer(Path(scratch).resolve()))


def try_routes(computer: Computer) -> None:
    checkout, wheels = computer.checkout, computer.home / "wheels"
    computer.install("git", "clone", "--quiet", ROOT, checkout)
    computer.install(sys.executable, "-m", "venv", computer.venv)
    computer.pip("wheel", "--no-deps", "--wheel-dir", wheels, checkout)
    computer.pip("install", "--no-compile", *wheels.glob("*.whl"))
    computer.run("cropviewer", "fetch", offline=False)
    tables = use(computer, "wheel")

    computer.pip("uninstall", "--yes", "cropviewer")
    computer.pip("install", f"git+{checkout.as_uri()}")
    check(use(computer, "git") == tables, "git's tables are the same as the wheel's")

    computer.pip("uninstall", "--yes", "cropviewer")
    computer.install(sys.executable, checkout / "packaging/launch.py", "--version")
    check(computer.package() == checkout / "cropviewer", "the launcher runs its own checkout")


def use(computer: Computer, route: str) -> list[bytes]:
    """Returns the two tables."""
    package, out = computer.package(), computer.home / f"résultats {route}"
    check(
        package.is_relative_to(computer.venv), f"{route}: the installed copy is the one that runs"
    )
    demo, prompts, ears, plots = (out / n for n in ("démo", "clics.csv", "épis.csv", "blé.csv"))
    survey, layout = demo / "data/trial_2026-07-14.laz", out / "export/plot_layout.csv"
    with read_only(package):
        computer.run("cropviewer", "demo", demo, "--no-window")
        computer.run("cropviewer", "export", demo, "--out", out / "export")
        prompts.write_text(PROMPTS, "utf-8")
        captures = demo / "data/captures"
        computer.run("cropviewer", "ears", "measure", captures, "--prompts", prompts, "--out", ears)
        computer.run("cropviewer", "plots", "measure", survey, "--plots", layout, "--out", plots)
        if "no display" not in computer.run("cropviewer", "doctor"):
            check("3 ears" in computer.run("python", "-Pc", WINDOW, demo), "the demo opens")

    truths = {
        row["plot_id"]: float(row["true_height_m"])
        for row in rows(out / "export/plots.csv")
        if row["survey"] == survey.stem
    }
    errors_m = [abs(float(row["height_m"]) - truths.pop(row["plot_id"])) for row in rows(plots)]
    check(not truths and max(errors_m) < 0.05, f"plots are within {max(errors_m):.3f} m")
    [ear] = rows(ears)
    center = (ear[f"center_{axis}_m"] for axis in "xyz")
    true_mm = float(computer.run("python", "-Pc", TRUE_LENGTH, demo, *center))
    error = abs(float(ear["length_mm"]) / true_mm - 1)
    check(error < 0.12, f"the ear's length is within {error:.1%}")
    return [ears.read_bytes(), plots.read_bytes()]


@contextmanager
def read_only(package: Path) -> Iterator[None]:
    """As when an administrator has installed it. Root, and Windows, pay no heed."""
    folders = [package, *filter(Path.is_dir, package.rglob("*"))]
    for folder in folders:
        folder.chmod(stat.S_IRUSR | stat.S_IXUSR)
    print("It is", "still writable." if os.access(package, os.W_OK) else "read-only.", flush=True)
    try:
        yield
    finally:
        for folder in folders:
            folder.chmod(stat.S_IRWXU)


def rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def check(holds: bool, claim: str) -> None:
    if not holds:
        raise SystemExit(f"FAILED: {claim}")
    print(f"ok: {claim}", flush=True)


if __name__ == "__main__":
    main()
