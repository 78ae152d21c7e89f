"""A real Dask scheduler and its workers, each a process of its own, on loopback."""

import json
import subprocess
import sys
import time

LOOPBACK = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"


class Cluster:
    def __init__(self, folder):
        from distributed import Client

        self._folder, self.workers = folder, {}
        card = folder / "scheduler.json"
        self.scheduler = self._dask("scheduler", "--port", "0", "--scheduler-file", card)
        while not (card.exists() and card.read_text().endswith("}")):
            assert self.scheduler.poll() is None
            time.sleep(0.05)
        self.address = json.loads(card.read_text())["address"]
        self.client = Client(self.address, timeout=120, set_as_default=False)

    def staff(self, count):
        """Starts workers until there are that many. Each has threads to spare, as is usual."""
        while sum(worker.poll() is None for worker in self.workers.values()) < count:
            name = f"worker{len(self.workers)}"
            options = "--no-nanny", "--nthreads", "2", "--name", name, "--local-directory", "."
            self.workers[name] = self._dask("worker", self.address, *options)
        self.client.wait_for_workers(count, timeout=120)

    def kill_a_busy_worker(self):
        """Returns whether there was one."""
        if not (busy := self.client.call_stack()):
            return False
        name = self.client.scheduler_info()["workers"][next(iter(busy))]["name"]
        self.workers[name].kill()
        self.workers[name].wait()
        return True

    def pieces_done(self):
        def count(dask_scheduler):  # a local function travels whole, not by its module's name
            kinds = dask_scheduler.task_prefixes.values()
            return sum(kind.state_counts["memory"] for kind in kinds)

        return self.client.run_on_scheduler(count)

    def close(self):
        self.client.close()
        for process in (*self.workers.values(), self.scheduler):
            process.kill()
            process.wait()

    def _dask(self, *words):
        command = sys.executable, "-m", "dask", *map(str, words), *LOOPBACK
        return subprocess.Popen(command, cwd=self._folder, stderr=subprocess.DEVNULL)
