"""The job script under bash, with stand-ins for Slurm's programs and Apptainer."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.deploy.programs import ROOT, program, wait_until, write_program

SCRIPT = ROOT / "deploy/train.sbatch"
STAND_INS = {
    # A task on each node, as a process group that `scancel` signals whole.
    "srun": """
        while [[ $1 == --* ]]; do shift; done
        for ((node = 0; node < SLURM_JOB_NUM_NODES; node++)); do
          SLURM_NODEID=$node setsid "$@" &
          echo $! >>tasks
        done
        for task in $(cat tasks); do wait $task || status=$?; done
        rm tasks
        exit ${status:-0}""",
    "scancel": 'for task in $(cat tasks); do kill -s "${1#--signal=}" -- -$task; done',
    "scontrol": 'if [[ $1 == show ]]; then tr , "\\n" <<<$3; else echo "$@" >>requeued; fi',
    "apptainer": f"""
        [[ $* == "exec --nv --bind $PWD meda.sif "* && -z $PYTHONPATH ]] || exit 99
        shift 5
        PYTHONPATH='{ROOT}' exec "$@" """,
}
UNTIL_STOPPED = "trap 'exit $STATUS' TERM; touch started; while sleep 0.01; do :; done"


@pytest.fixture
def submit(tmp_path):
    """Starts a turn of the job. `meda` is a script that stands in for the real command."""
    for name, script in STAND_INS.items():
        write_program(tmp_path / "bin" / name, script)
    (tmp_path / "meda.sif").touch()
    folders = [tmp_path / "bin", Path(sys.executable).parent, os.environ["PATH"]]

    def start(*arguments, meda=None, nodes=1, **variables):
        if meda:
            write_program(tmp_path / "bin/meda", meda)
        slurm = {
            "PATH": os.pathsep.join(map(str, folders)),
            "GLOO_SOCKET_IFNAME": socket.if_indextoname(1),
            "SLURM_JOB_ID": str(os.getpid()),  # It decides the port, so test runs do not meet.
            "SLURM_JOB_NUM_NODES": str(nodes),
            "SLURM_JOB_NODELIST": ",".join(["127.0.0.1"] * nodes),
        }
        return subprocess.Popen(
            [SCRIPT, *map(str, arguments)],
            cwd=tmp_path,
            env=os.environ | slurm | variables,
            stderr=subprocess.PIPE,
            text=True,
        )

    yield start
    if (tmp_path / "tasks").exists():
        subprocess.run([tmp_path / "bin/scancel", "--signal=URG"], cwd=tmp_path)


def warn(job):
    """As Slurm does before the time limit, with the signal that the script asks for."""
    [name] = re.findall(r"^#SBATCH --signal=B:(\w+)@", SCRIPT.read_text(), re.MULTILINE)
    job.send_signal(signal.Signals[f"SIG{name}"])


def ending(job, tmp_path):
    """The job's exit status, whether it went back to the queue, and its log."""
    log = job.communicate(timeout=300)[1]
    requeued = tmp_path / "requeued"
    calls = requeued.read_text().splitlines() if requeued.exists() else []
    requeued.unlink(missing_ok=True)
    return job.returncode, len(calls) == 1 and calls[0].startswith("requeue "), log


def test_two_nodes_save_before_the_time_limit_and_the_next_turn_goes_on(
    submit, tmp_path, model_of, shards_of
):
    options = "--max-steps 150 --batch-size 4 --device cpu --precision fp32 --out out"
    command = ("pretrain", shards_of(model_of()), "--model", model_of(), *options.split())
    job, metrics = submit(*command, nodes=2), tmp_path / "out/metrics.jsonl"
    wait_until(lambda: metrics.exists() and len(metrics.read_bytes().splitlines()) > 2, job)
    warn(job)
    status, requeued, log = ending(job, tmp_path)
    assert (status, requeued, "2 × CPU" in log) == (0, True, True), log
    [step] = set(re.findall(r"Stopped and saved after step (\d+)", log))

    status, requeued, log = ending(submit(*command, SLURM_RESTART_COUNT="1"), tmp_path)
    assert (status, requeued, f"steps {step} to 150" in log) == (0, False, True), log
    assert json.loads(metrics.read_bytes().splitlines()[-1])["step"] == 150


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ({"STATUS": "143"}, (0, True)),
        ({"STATUS": "143", "MEDA_IMAGE": ""}, (0, True)),
        ({"STATUS": "0"}, (0, False)),
        ({"STATUS": "143", "COMMAND": "embed"}, (1, False)),
        ({"STATUS": "143", "SLURM_RESTART_COUNT": "20"}, (1, False)),
    ],
)
def test_a_warned_job_is_requeued_if_it_has_work_and_turns_left(
    submit, tmp_path, variables, expected
):
    job = submit(variables.get("COMMAND", "compare"), meda=UNTIL_STOPPED, **variables)
    wait_until((tmp_path / "started").exists, job)
    warn(job)
    assert ending(job, tmp_path)[:2] == expected


@pytest.mark.parametrize("status", [1, 143])
def test_a_failed_job_is_not_requeued(submit, tmp_path, status):
    assert ending(submit("pretrain", meda=f"exit {status}"), tmp_path)[:2] == (status, False)


def test_each_gpu_gets_a_process_and_arguments_stay_whole(submit, tmp_path):
    write_program(tmp_path / "bin/torchrun", 'printf "%s\\n" "$@" >&2')
    job = submit("ner", "train", "mine $data; *", SLURM_GPUS_ON_NODE="4")
    arguments = ending(job, tmp_path)[2].splitlines()
    assert arguments[:4] == ["--nnodes", "1", "--nproc-per-node", "4"]
    assert arguments[-5:] == ["-m", "meda", "ner", "train", "mine $data; *"]


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ("", {}, "Name a command"),
        ("pretrain --overwrite", {}, "each turn would start from nothing"),
        ("pretrain", {"MEDA_IMAGE": "other.sif"}, "There is no image other.sif"),
        ("compare", {"nodes": 2}, "runs on one node"),
    ],
)
def test_a_mistake_gets_one_message(submit, tmp_path, arguments, options, message):
    status, requeued, log = ending(submit(*arguments.split(), **options), tmp_path)
    assert (status, requeued, message in log) == (1, False, True)


def test_the_scripts_pass_shellcheck():
    scripts = [*ROOT.glob("deploy/*"), *ROOT.glob(".ci/*")]
    subprocess.run([program("shellcheck"), *scripts], check=True)
