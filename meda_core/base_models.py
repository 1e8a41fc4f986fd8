"""The general models that meda starts from when none is named."""

DANISH_BASE = "vesteinn/DanskBERT"
"""Well ahead of the paper's base on the Danish tasks of the ScandEval leaderboard."""

MEDA_BERT_BASE = "Maltehb/danish-bert-botxo"
"""The base of the MeDa-BERT paper."""

MULTILINGUAL_BASE = "google-bert/bert-base-multilingual-cased"
"""The base of the DisTEMIST paper."""
