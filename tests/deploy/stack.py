"""The services of the compose file as processes: volumes become folders, `db` a real server."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.deploy.programs import ROOT, free_port, program, wait_until, write_program

MEDA = {
    "training": "from meda.cli import main; main()",
    "corpus": "import sys; sys.modules['torch'] = None; from meda.cli import main; main()",
}


def compose_config(clone, **variables):
    """The file as Compose reads it in a clone that has no .env."""
    shutil.copy(ROOT / "docker-compose.yml", clone)
    command = [program("docker-compose"), "--profile", "gpu", "config", "--format", "json"]
    result = subprocess.run(command, cwd=clone, env=variables, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    return json.loads(result.stdout)


class Stack:
    def __init__(self, folder, **variables):
        self.folder, self.clone = folder, folder / "clone"
        self.clone.mkdir()
        self.config = compose_config(self.clone, **variables)
        self._port = free_port()
        for target, code in MEDA.items():
            write_program(folder / target / "meda", f'exec "{sys.executable}" -c "{code}" "$@"')
        for name in self.config["volumes"]:
            (folder / name).mkdir()
        # As with a mount, the volume shows inside the project.
        (folder / "output").rename(self.clone / "output")

    def environment(self, name):
        """The service's own, with the container's paths and host turned into this machine's."""
        service = self.config["services"][name]
        mounts = {v["target"]: v["source"] for v in service["volumes"] if v["type"] == "volume"}
        values = {key: value for key, value in service["environment"].items() if value is not None}
        for key, value in values.items():
            if value.startswith("/") and not Path(value).is_relative_to(self.folder.parent):
                _, mount, *rest = value.split("/")
                values[key] = str(self.folder.joinpath(mounts[f"/{mount}"], *rest))
            else:
                values[key] = value.replace("@db/", f"@127.0.0.1:{self._port}/")
        return values

    def start(self, name, *command):
        """Runs `command`, or else the service's own."""
        service = self.config["services"][name]
        folders = [self.folder / service["build"]["target"], ROOT / "deploy", os.defpath]
        image = {
            "PATH": os.pathsep.join(map(str, folders)),
            "PYTHONPATH": str(ROOT),
            "PYTHONUNBUFFERED": "1",
            "OMP_NUM_THREADS": "1",
        }
        with (self.folder / f"{name}.log").open("w") as log:
            return subprocess.Popen(
                command or service["command"],
                cwd=self.clone,
                env=image | self.environment(name),
                stdout=log,
                stderr=log,
            )

    def run(self, name, *command):
        assert self.start(name, *command).wait(600) == 0, self.log(name)
        return self.log(name)

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    @contextmanager
    def database(self):
        """Does what the postgres image does at its first start, then waits for the health check."""
        service, settings = self.config["services"]["db"], self.environment("db")
        programs = Path(program("initdb")).parent
        user = "nobody" if os.geteuid() == 0 else None  # The server refuses to run as root.
        with tempfile.TemporaryDirectory() as folder:
            password = shutil.copy(settings["POSTGRES_PASSWORD_FILE"], folder)
            for path in (folder, password) if user else ():
                shutil.chown(path, user)
            environment = {
                "PATH": os.pathsep.join([str(programs), os.defpath]),
                "PGDATA": "data",
                "PGPORT": str(self._port),
                "PGUSER": settings["POSTGRES_USER"],
            }
            inside = {"user": user, "cwd": folder, "env": environment}

            def run(*command):
                return subprocess.run(command, stdout=subprocess.DEVNULL, **inside).returncode == 0

            login = ["-U", settings["POSTGRES_USER"], f"--pwfile={password}"]
            assert run("initdb", *login, "--auth-host=scram-sha-256", "-E", "UTF8", "-N")
            server = subprocess.Popen(["postgres", "-F", "-h", "127.0.0.1", "-k", folder], **inside)
            try:
                wait_until(lambda: run(*service["healthcheck"]["test"][1:]), server)
                scripts = [self.config["configs"][c["source"]] for c in service["configs"]]
                first = f"CREATE DATABASE {settings['POSTGRES_DB']}"
                for statement in (first, *(script["content"] for script in scripts)):
                    assert run("psql", "-h", folder, "-d", "postgres", "-c", statement)
                yield
            finally:
                run("pg_ctl", "-m", "immediate", "stop")
                server.wait()
