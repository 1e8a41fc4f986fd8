import json
import statistics

import numpy as np
import pytest

from meda_core.errors import UserError
from tests.training.labelled import write_data
from tests.training.test_compare import quick, runs_in
from training.compare.bootstrap import mention_differences
from training.compare.dictionary import Dictionary
from training.compare.job import compare
from training.compare.settings import COMPARE_PRESETS, CompareSettings, Task
from training.compare.tagging import Tagging
from training.compare.tasks import task_of
from training.ner.mentions import Document, Mention
from training.ner.settings import NER_PRESETS, NerSettings

TABLE = "filename\tlabel\toff0\toff1\t{}\na\tX\t0\t5\tfeber\n"


@pytest.fixture
def data(tmp_path):
    kinds = [("feber", "SYMPTOM"), ("tablet", "<b>FORM")]
    lines = [
        {"text": f"har {word} dag {number}", "spans": [[4, 4 + len(word), label]]}
        for number in range(20)
        for word, label in kinds
    ]
    (tmp_path / "notes.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return tmp_path / "notes.jsonl"


def test_taggers_are_chosen_on_validation_and_scored_on_a_test_set_split_off(
    data, tmp_path, model_of
):
    out, settings = tmp_path / "out", quick(f"BERT={model_of()}", max_steps=25)
    results = compare([data], out, settings)
    [figures], runs = results["data_sets"], runs_in(out)
    order = sorted(
        runs, key=lambda f: (-runs[f]["validation"]["f1"], runs[f]["validation"]["loss"])
    )
    tests = [runs[folder]["test"]["f1"] for folder in order[:2]]
    assert (len(runs), list(figures["models"])) == (4, ["Dictionary", "BERT"])
    assert figures["examples"] == {"train": 30, "validation": 4, "test": 6}
    assert figures["models"]["BERT"]["test"]["f1"]["mean"] == statistics.fmean(tests) > 0.5
    assert figures["differences"][0]["f1"]["difference"] == pytest.approx(np.mean(tests) - 1)
    assert [file.parent for file in out.rglob("*.safetensors")] == order[:1]
    report = (out / "report.md").read_text()
    assert "There is no test part" in report
    assert "| Dictionary | 0 | 0 | 0 | 0 | 0 | 0 | 0 | 0 |" in report
    assert "&lt;b&gt;FORM" in (out / "report.html").read_text()
    assert (compare([data], out, settings), runs_in(out)) == (results, runs)


def test_a_model_whose_runs_all_diverge_keeps_its_row(meda, data, model_of):
    search = "--preset distemist-mbert --learning-rate 1e30 --epochs 1 --epochs 2 --out out"
    result = meda("compare", data, "--model", f"BERT={model_of()}", *search.split())
    assert "| Dictionary | **100.0** |\n| BERT | diverged |" in result.stdout
    assert result.stderr.count("seed 42: diverged") == 2


def test_the_preset_is_the_papers_grid_around_its_recipe():
    settings = CompareSettings(**COMPARE_PRESETS["distemist-mbert"])
    assert settings.for_task(Task.NER).grid(*settings.models) == [
        NerSettings(**NER_PRESETS["distemist-mbert"] | {"epochs": epochs, "learning_rate": rate})
        for epochs in (3, 5, 7)
        for rate in (5e-3, 5e-5, 5e-7)
    ]


@pytest.mark.parametrize(
    ("files", "task"),
    [
        ({"a.txt": "feber", "a.ann": "T1\tX 0 5\tfeber"}, "ner"),
        ({"train/m.tsv": TABLE.format("span"), "about.csv": "name,age\na,3"}, "ner"),
        ({"m.tsv": TABLE.format("text"), "text_files/a.txt": "feber"}, "ner"),
        ({"train.tsv": TABLE.format("text")}, "classify"),
        ({"train.txt": "han O\nhar O\nfeber B-X\n"}, "ner"),
        ({"train.jsonl": '{"text": "feber", "label": [[0, 5, "X"]]}'}, "ner"),
        ({"train.jsonl": '{"text": "feber", "spans": [{"start": 0}]}'}, "ner"),
        ({"train.jsonl": '{"text": "feber", "label": 0, "entities": "x"}'}, "classify"),
        ({"train.tsv": "text\tlabel\nfeber\tB-X\nhar\tO", "old/a.ann": ""}, "classify"),
    ],
)
def test_the_task_is_recognised(tmp_path, files, task):
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
    assert task_of([tmp_path], quick("any")) == task


def test_an_unclear_task_and_settings_of_the_other_task_are_refused(data, tmp_path):
    both = tmp_path / "both.jsonl"
    both.write_text('{"text": "feber", "label": "syg", "spans": [[0, 5, "X"]]}')
    assert task_of([both], quick("any", task=Task.NER)) is Task.NER
    for paths, settings, message in [
        ([both], quick("any"), "--task classify or --task ner"),
        ([data, write_data(tmp_path / "data")], quick("any"), "has labelled texts, and"),
        ([data], quick("any", group="patient"), "group is a setting of the task classify"),
        ([data], quick("LSTM=cc.da.300.bin"), "needs a transformer"),
    ]:
        with pytest.raises(UserError, match=message):
            compare(paths, tmp_path / "out", settings)


def test_a_sample_of_the_documents_leaves_the_other_splits_alone(data):
    whole, sampled = (Tagging(data, quick("any", task=Task.NER, train_rows=n)) for n in (None, 5))
    assert (len(sampled.data.train), sampled.data.test) == (5, whole.data.test)


def test_the_dictionary_takes_the_longest_entry_of_whole_words():
    entries = [("astma", "A"), ("astma", "B"), ("Astma", "B"), ("astma (svær)", "C")]
    dictionary = Dictionary([Document("", "", tuple(Mention(0, 1, b, a) for a, b in entries))])
    assert list(dictionary.find("astmatisk ASTMA (let), astma\n(svær)")) == [
        Mention(10, 15, "B", "ASTMA"),
        Mention(23, 35, "C", "astma\n(svær)"),
    ]


def test_the_bootstrap_over_documents_agrees_with_a_plain_one():
    draw = np.random.default_rng(0)
    gold = draw.integers(0, 9, 60)
    right = np.array([draw.binomial(gold, share) for share in (0.8, 0.7, 0.5)])
    runs = np.stack([right, right + draw.poisson(1, right.shape), [gold] * 3], axis=2)

    def difference(documents):
        correct, predicted, true = runs[:, documents].sum(1).T
        scores = np.array([2 * correct / (predicted + true), correct / predicted, correct / true])
        return scores[:, :2].mean(1) - scores[:, 2]

    plain = [difference(draw.integers(0, 60, 60)) for _ in range(1000)]
    ours = np.array([list(m.values()) for m in mention_differences(runs[:2], runs[2:]).values()]).T
    assert ours[0] == pytest.approx(difference(np.arange(60)))
    assert ours[1:] == pytest.approx(np.quantile(plain, [0.025, 0.975], axis=0), abs=0.012)


def test_the_dictionary_on_distemist(real_data):
    outcome = Tagging(real_data / "distemist", quick("any", task=Task.NER)).baseline()
    assert outcome.answers.scores["test"]["f1"] == pytest.approx(0.40, abs=0.02)
