import json

import pytest
import torch
from torch.nn.utils.rnn import pack_padded_sequence

import meda as front_door
from tests.training.labelled import train, write_data, write_vectors
from training.classify.lstm import BiLstm


@pytest.mark.parametrize("stretch", [2, 3, 100])
def test_it_equals_a_bidirectional_lstm_on_packed_sequences(stretch, monkeypatch):
    monkeypatch.setattr("training.classify.lstm.WORDS_AT_ONCE", stretch)
    torch.manual_seed(0)
    network, stock = BiLstm(6, 3).eval(), torch.nn.LSTM(6, 512, bidirectional=True)
    back = {f"{name}_reverse": value for name, value in network.back.state_dict().items()}
    stock.load_state_dict(network.ahead.state_dict() | back)
    vectors, lengths = torch.randn(7, 4, 6), torch.tensor([3, 7, 1, 5])
    _, (last, _) = stock(pack_padded_sequence(vectors, lengths, enforce_sorted=False))
    torch.testing.assert_close(network(vectors, lengths), network.head(torch.cat([*last], dim=1)))


def test_the_scale_of_the_vectors_plays_no_part(tmp_path):
    data = write_data(tmp_path / "data")
    losses = [
        train(data, tmp_path / name, write_vectors(tmp_path / f"{name}.vec", scale), max_steps=2)
        for name, scale in (("small", 0.01), ("large", 10))
    ]
    assert losses[0]["test"]["loss"] == pytest.approx(losses[1]["test"]["loss"], abs=1e-3)


def test_it_learns_by_default_and_its_folder_needs_nothing_else(meda, tmp_path):
    vectors = write_vectors(tmp_path / "ord.vec")
    meda(
        "classify",
        "train",
        write_data(tmp_path / "data"),
        "--model",
        vectors,
        "--out",
        "lstm",
        "--epochs",
        3,
    )
    results = json.loads((tmp_path / "lstm/results.json").read_text())
    assert (results["test"]["accuracy"], results["settings"]["learning_rate"]) == (1, 1e-3)
    vectors.unlink()
    moved = (tmp_path / "lstm").rename(tmp_path / "moved")
    predictions = front_door.load(moved).predict(["du med på FEBER", "og en ukendt tablet"])
    assert [each.label for each in predictions] == ["symptom", "dosering"]


def test_vectors_that_were_written_over_are_not_used_for_prediction(tmp_path):
    vectors = write_vectors(tmp_path / "ord.vec")
    train(write_data(tmp_path / "data"), tmp_path / "lstm", vectors, max_steps=1)
    write_vectors(vectors, scale=-1)
    with pytest.raises(front_door.UserError, match="has changed since"):
        front_door.load(tmp_path / "lstm")
