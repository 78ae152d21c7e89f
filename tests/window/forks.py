"""Forks the window's workers from one process that has done their imports.

Spawned, as the app does it, they would spend half of the window's tests on importing.
"""

import contextlib
import importlib
import multiprocessing
import os
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from huggingface_hub import constants as hub_settings

from tests.sharing import encoding_each_photo_once, simulating_each_capture_once

# Forking is unsafe on macOS and with CUDA, and Windows cannot do it.
CAN_FORK = sys.platform == "linux" and not shutil.which("nvidia-smi")


def start_server():
    from multiprocessing import forkserver

    forkserver.set_forkserver_preload(["tests.window.preloaded"])
    with contextlib.chdir(Path(__file__).parents[2]):  # it looks for modules where it starts
        forkserver.ensure_running()


def forking_workers(shared_folder, roughly=False):
    def process(target, args):
        arguments = dict(os.environ), shared_folder, roughly, target, args
        return multiprocessing.get_context("forkserver").Process(target=_work, args=arguments)

    context = SimpleNamespace(Pipe=multiprocessing.Pipe, Process=process)
    return mock.patch("cropviewer.jobs.worker.multiprocessing", get_context=lambda _: context)


def _work(environment, shared_folder, roughly, target, args):
    """A fork has the server's environment, where a spawned process would have the test's."""
    os.environ.clear()
    os.environ.update(environment)
    importlib.reload(hub_settings)  # which read the environment when they were imported
    from tests.hurrying import quick_products

    with (
        encoding_each_photo_once(shared_folder, roughly),
        simulating_each_capture_once(shared_folder),
        quick_products(),
    ):
        target(*args)
