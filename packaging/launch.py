"""Sets cropviewer up in .venv, then runs it. It needs only Python's standard library.

python packaging/launch.py [ARGUMENTS]        the app, or one of its commands
python packaging/launch.py test [ARGUMENTS]   the tests; the arguments go to pytest
python packaging/launch.py setup              only installs, with the developers' tools
python packaging/launch.py add cluster        only installs, with Dask for --scheduler
"""

from __future__ import annotations

import hashlib
import importlib.util
import os
import platform
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

OLDEST_PYTHON, NEWEST_PINNED_PYTHON = (3, 11), (3, 14)
ROOT = Path(__file__).resolve().parents[1]
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
PINS = "packaging/constraints.txt"
EXTRAS = ("cluster", "dev")
WINDOW_PACKAGES = (
    *("libgl1", "libegl1", "libgl1-mesa-dri", "libglx-mesa0", "libglib2.0-0", "libdbus-1-3"),
    *("libxkbcommon-x11-0", "libxcb-cursor0", "libxcb-icccm4", "libxcb-keysyms1"),
    *("libxcb-shape0", "libxcb-xinerama0", "libxcb-image0", "libxcb-render-util0"),
    *("libgomp1", "libusb-1.0-0", "libfontconfig1", "fonts-dejavu-core"),
)
TEST_PACKAGES = ("xvfb", "xauth", "git", "locales", "desktop-file-utils", "libglib2.0-bin")
TEST_ENVIRONMENT = {
    # A thread each, or the two processes' idle threads spin in each other's way.
    "OMP_NUM_THREADS": "1",
    # In a virtual machine, asking for memory in small pages can take a third of the time.
    "GLIBC_TUNABLES": "glibc.malloc.hugetlb=1",
    # The tests write their own files with no encoding named.
    **({"PYTHONUTF8": "1"} if sys.platform == "win32" else {}),
}


def main(arguments: list[str]) -> int:
    if sys.version_info < OLDEST_PYTHON:
        raise SystemExit("cropviewer needs Python 3.11 or later. Get it from python.org.")
    developing, adding = arguments[:1] in (["test"], ["setup"]), arguments[:1] == ["add"]
    extras = {"dev"} if developing else set(arguments[1:] if adding else ())
    if adding and not (extras and extras <= set(EXTRAS)):
        raise SystemExit(f"Say what to add: {' or '.join(EXTRAS)}.")
    if lack := what_is_lacking():
        raise SystemExit(f"cropviewer cannot be installed here. Its libraries need {lack}.")
    install_system_packages(developing)
    install_python_packages(extras)
    if adding or arguments[:1] == ["setup"]:
        return 0
    if developing:
        pytest = PYTHON, "-m", "pytest", "--numprocesses=2", "--dist=loadgroup"
        shared = {**TEST_ENVIRONMENT, **os.environ}
        return subprocess.call([*virtual_screen(), *pytest, *arguments[1:]], cwd=ROOT, env=shared)
    # Without -P, a folder named cropviewer where the user stands would be taken for the package.
    return subprocess.call([PYTHON, "-P", "-m", "cropviewer", *arguments])


def what_is_lacking() -> str:
    """What torch, Open3D or pycolmap have no build without. pip would fail late, and obscurely."""
    system, processor = platform.system(), platform.machine()
    if system == "Windows":
        return "" if sysconfig.get_platform() == "win-amd64" else "the 64-bit (x86-64) Python"
    if system == "Darwin":
        if processor != "arm64":
            return "a Mac with Apple silicon, and a Python that is built for it"
        return "macOS 14 or later" if is_before(platform.mac_ver()[0], 14, 0) else ""
    if processor != "x86_64":
        return "an x86-64 processor"
    is_old = is_before(platform.libc_ver()[1], 2, 35)
    return "glibc 2.35 or later, as in Ubuntu 22.04 or Debian 12" if is_old else ""


def is_before(version: str, major: int, minor: int) -> bool:
    """One that is unknown gets its chance."""
    numbers = [int(number) for number in version.split(".") if number.isdigit()]
    return bool(numbers) and [*numbers, 0] < [major, minor]


def install_system_packages(developing: bool) -> None:
    if sys.platform != "linux" or not shutil.which("apt-get"):
        return
    wanted = [*WINDOW_PACKAGES, *(TEST_PACKAGES if developing else ())]
    if importlib.util.find_spec("ensurepip") is None:
        wanted.append(f"python{sys.version_info.major}.{sys.version_info.minor}-venv")
    fields = "${db:Status-Abbrev},${Package},${Provides}\n"
    missing = not_installed(
        wanted, subprocess.check_output(["dpkg-query", "-Wf", fields], text=True)
    )
    if not missing:
        return
    install = ["apt-get", "install", "-y", "--no-install-recommends", *missing]
    sudo = [] if os.geteuid() == 0 else ["sudo"]
    if sudo and not agrees(f"The window needs {', '.join(missing)}. Install them with sudo?"):
        print("If the window does not open, run: sudo", *install, file=sys.stderr)
        return
    subprocess.call([*sudo, "apt-get", "update"])  # one unreachable source need not stop us
    step("Installing system libraries", [*sudo, *install])


def not_installed(wanted: list[str], listing: str) -> list[str]:
    """A package also counts as there when another provides it, as Ubuntu's renamed ones do."""
    present = {
        name.split()[0]
        for status, *names in (line.split(",") for line in listing.splitlines())
        if status[1:2] == "i"
        for name in names
        if name.strip()
    }
    return [package for package in wanted if package not in present]


def agrees(question: str) -> bool:
    return sys.stdin.isatty() and input(f"{question} [y/N] ").strip().lower() in ("y", "yes")


def install_python_packages(extras: set[str]) -> None:
    """Once all is there this does nothing, and so needs no network. Earlier extras are kept."""
    recipe = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", PINS))
    digest = hashlib.sha256(recipe + bytes(ROOT)).hexdigest()
    stamp = VENV / "installed.txt"
    installed = set(stamp.read_text("ascii").split() if stamp.exists() and PYTHON.exists() else ())
    if {digest, *extras} <= installed:
        return
    chosen = [extra for extra in EXTRAS if extra in extras | installed]
    if not is_our_venv():
        step("Making .venv", [sys.executable, "-m", "venv", "--clear", VENV])
    pins = ["-c", PINS] if sys.version_info[:2] <= NEWEST_PINNED_PYTHON else []
    if not pins:
        print("This Python is newer than the tested packages, so the latest ones are tried.")
        print("If one has no build for it yet, install Python 3.14 and start again with that.")
    pip: list[str | Path] = [PYTHON, "-m", "pip", "install", "--prefer-binary", *pins]
    if sys.platform == "win32" and shutil.which("nvidia-smi"):
        # Windows' usual torch has no CUDA. uv finds the build that suits the driver.
        step("Installing uv", [*pip, "uv"])
        uv: list[str | Path] = [PYTHON, "-m", "uv", "pip", "install", "--python", PYTHON, *pins]
        step("Installing torch for the GPU", [*uv, "--torch-backend=auto", "torch", "torchvision"])
    wanted = f".[{','.join(chosen)}]" if chosen else "."
    step("Installing cropviewer (some minutes, once)", [*pip, "-e", wanted])
    # An earlier `pip install .` leaves numba's cache behind, which would pass for the package.
    for libraries in ("lib/*", "Lib"):
        for left in VENV.glob(f"{libraries}/site-packages/cropviewer"):
            shutil.rmtree(left)
    stamp.write_text(" ".join([digest, *chosen]), "ascii")


def is_our_venv() -> bool:
    """Whether .venv works, and was made by this version of Python."""
    check = f"import pip, sys; assert sys.version_info[:2] == {sys.version_info[:2]}"
    try:
        return subprocess.run([PYTHON, "-c", check], capture_output=True).returncode == 0
    except OSError:
        return False


def virtual_screen() -> list[str]:
    if sys.platform == "linux" and shutil.which("xvfb-run"):
        return ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1366x768x24"]
    return []


def step(doing: str, command: list[str | Path]) -> None:
    print(f"{doing}...", flush=True)
    if subprocess.call(command, cwd=ROOT):
        raise SystemExit(f"{doing} failed; the cause is above. Run this again to carry on.")


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
