import os
import signal
import time

from corpus.files import reading
from corpus.files.listing import find_files
from corpus.files.reading import read_pieces
from corpus.files.splitting import pieces_of


def fragile(_, piece, extracted):
    text = extracted.paragraphs[0].text
    if text == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    time.sleep(600 * (text == "hang"))
    return text


def test_a_file_that_crashes_or_hangs_its_worker_is_named(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        reading,
        "_seconds",
        lambda batch: 0.5 if any("hang" in piece.label for _, piece in batch) else 60,
    )
    for name in ("a", "crash", "d", "hang", "z"):
        (tmp_path / f"{name}.txt").write_text(name)
    jobs = [(None, piece) for file in find_files(["."]) for piece in pieces_of(file, tmp_path, "")]
    found = [each.result or each.problem.split(". ")[0] for *_, each in read_pieces(jobs, fragile)]
    assert found == [
        "a",
        "crash.txt crashed its reader",
        "d",
        "hang.txt took its reader too long",
        "z",
    ]
