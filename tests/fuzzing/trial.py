"""Holds a reader to the rule: a finite result or an InputError, soon and in little memory."""

import dataclasses
import math
import multiprocessing
import os
import shutil
import traceback
import warnings
from contextlib import suppress
from pathlib import Path
from random import Random

import numpy as np
import psutil

from cropviewer.core.errors import InputError
from tests.fuzzing.mutations import mutated
from tests.fuzzing.readers import READERS

# No measure of speed: a reading takes milliseconds, and these only end one that has run away.
_CPU_S, _MEMORY_MB = 10, 700


@dataclasses.dataclass(frozen=True)
class Outcome:
    refusal: str = ""
    fault: str = ""  # a breach of the rule
    numbers: int = 0  # a hash of those in the result


class Trial:
    """Reads in a process of its own, so that a hang or a native crash is only an outcome."""

    def __init__(self, folder):
        self._folder, self._process, self._seeds = folder, None, {}

    def seed(self, reader):
        """The files of a sound input, by name."""
        if reader not in self._seeds:
            self._seeds[reader] = self._ask(_write_seed, reader, self._empty_folder())
        return self._seeds[reader]

    def spoiled(self, reader, number):
        files, rng = dict(self.seed(reader)), Random(f"{reader} {number}")
        name = rng.choice(sorted(files))
        return files | {name: mutated(name, files[name], rng)}

    def read(self, reader, files):
        self.seed(reader)
        folder = self._empty_folder()
        for name, data in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
        return self._ask(_read, reader, folder)

    def close(self):
        if self._process:
            self._process.kill()
            self._process.join()
            self._process = None

    def _empty_folder(self):
        shutil.rmtree(self._folder / "case", ignore_errors=True)
        (self._folder / "case").mkdir(parents=True)
        return self._folder / "case"

    def _ask(self, *call):
        if not self._process:
            self._pipe, theirs = multiprocessing.Pipe()
            context = multiprocessing.get_context("spawn")
            self._process = context.Process(target=_serve, args=(theirs,), daemon=True)
            self._process.start()
            theirs.close()
            self._pipe.recv()
        watched = psutil.Process(self._process.pid)
        before, fault = _spent(watched), "a native crash"
        with suppress(EOFError, OSError, psutil.NoSuchProcess):
            self._pipe.send(call)
            while not self._pipe.poll(0.02):
                seconds, megabytes = _spent(watched) - before
                if call[0] is _read and (seconds > _CPU_S or megabytes > _MEMORY_MB):
                    fault = "a hang" if seconds > _CPU_S else "a huge allocation"
                    break
            else:
                return self._pipe.recv()
        self.close()
        return Outcome(fault=fault)


def _spent(process):
    return np.array([sum(process.cpu_times()[:2]), process.memory_info().rss / 1e6])


def _serve(pipe):
    warnings.simplefilter("ignore")
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # native libraries complain there
    pipe.send("ready")
    with suppress(EOFError):
        while True:
            work, *arguments = pipe.recv()
            pipe.send(work(*arguments))


def _write_seed(reader, folder):
    READERS[reader].write(folder)
    (folder / "a.json").unlink(missing_ok=True)  # a model's card for people, which is never read
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def _read(reader, folder):
    try:
        numbers = tuple(_numbers(READERS[reader].read(folder)))
    except InputError as error:
        return Outcome(refusal=str(error))
    except BaseException as error:  # a panic in Rust is no Exception
        frames = traceback.extract_tb(error.__traceback__)
        ours = [frame for frame in frames if "cropviewer" in Path(frame.filename).parts] or frames
        place = f"{Path(ours[-1].filename).name}:{ours[-1].lineno}"
        return Outcome(fault=f"{type(error).__name__} at {place}: {str(error)[:150]!a}")
    if not all(map(math.isfinite, numbers)):
        return Outcome(fault="a number that is not finite")
    return Outcome(numbers=hash(numbers))


def _numbers(value):
    if dataclasses.is_dataclass(value):
        value = [getattr(value, field.name) for field in dataclasses.fields(value)]
    if isinstance(value, np.ndarray):
        yield from value.ravel().tolist()
    elif isinstance(value, float):
        yield value
    elif isinstance(value, dict | list | tuple):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _numbers(part)
