"""Projects in a test's folder."""

import re

from meda.pipeline import RunOptions, run_project
from meda.project import load_project


def project(folder, text):
    (folder / "meda.toml").write_text(text)
    return load_project(folder / "meda.toml")


def run(folder, text, **options):
    """All that `meda run` prints."""
    options = RunOptions(database_url=f"sqlite:///{folder}/meda.db", **options)
    return "\n".join(run_project(project(folder, text), options))


def ran(output):
    """Each stage that ran, by name, with its reason."""
    return dict(re.findall(r"(?m)^(?:\w+ )?([\w-]+): runs because (.*)\.$", output))
