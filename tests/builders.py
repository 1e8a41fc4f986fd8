"""Small real inputs: documents, tokenizers, models and shards."""

import csv
import random
from functools import cache
from pathlib import Path

import sqlalchemy as sa

from corpus.cleaning import clean
from corpus.document import Document, Kind, to_paragraphs
from corpus.export.folder import export
from corpus.settings.cleaning import CleanSettings
from corpus.settings.export import ExportSettings, Format
from corpus.store import store_documents
from db.database import Database
from db.tables import documents, paragraphs

SAMPLE = Path(__file__).parents[1] / "meda/sample"
FAMILIES = ["bert", "distilbert", "roberta", "xlm-roberta", "modernbert"]


@cache
def sentences():
    with (SAMPLE / "sentences/train.csv").open(encoding="utf-8") as stream:
        return [row["text"] for row in csv.DictReader(stream)]


def words(count, seed):
    """Made-up words, none of which is a number, a unit or a negation."""
    draw = random.Random(seed)
    return ["".join(draw.choices("bdfgklmprsvæøå", k=7)) for _ in range(count)]


def document(url, *lines, source="kilde", kind=Kind.TEXT, **fields):
    blocks = [(line, kind) for line in lines]
    return Document(source=source, url=url, paragraphs=to_paragraphs(blocks), **fields)


def store(database, *incoming):
    with database.write() as connection:
        return store_documents(connection, incoming)


def stored(database, *columns):
    """Each paragraph's URL, then `columns` of it or of its document, in order of URL."""
    chosen = [paragraphs.c.get(name, documents.c.get(name)) for name in columns]
    query = sa.select(documents.c.url, paragraphs.c.position, *chosen)
    with database.read() as connection:
        rows = sorted(connection.execute(query.join_from(paragraphs, documents)))
    return [(url, *rest) for url, _, *rest in rows]


def tiny_model(folder, family, dropout=0.1):
    """A two-layer masked language model with the kind of tokenizer that its family has."""
    import torch
    import transformers as hf

    untrained = {
        "roberta": hf.RobertaTokenizer,
        "xlm-roberta": hf.XLMRobertaTokenizer,
    }.get(family, lambda: hf.BertTokenizer(do_lower_case=False))()
    tokenizer = untrained.train_new_from_iterator([sentences()], 500, show_progress=False)
    tokenizer.save_pretrained(folder)
    roles = {"pad": "pad", "cls": "cls", "sep": "sep", "bos": "cls", "eos": "sep"}
    config = hf.AutoConfig.for_model(
        family,
        vocab_size=len(tokenizer),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        max_position_embeddings=40,
        **{"hidden_dim" if family == "distilbert" else "intermediate_size": 64},
        **({"local_attention": 8} if family == "modernbert" else {}),
        **{f"{name}_token_id": getattr(tokenizer, f"{r}_token_id") for name, r in roles.items()},
    )
    rates = [
        key for key, value in config.to_dict().items() if "dropout" in key and value is not None
    ]
    config.update(dict.fromkeys(rates, dropout))
    torch.manual_seed(0)
    hf.AutoModelForMaskedLM.from_config(config).save_pretrained(folder)
    return folder


def tiny_shards(folder, model, **settings):
    """The sample sentences, exported in rows of 32 tokens."""
    texts = sentences()
    settings = {"row_length": 32, "validation_share": 0.2} | settings
    with Database(f"sqlite:///{folder}.db") as database:
        store(database, *(document(f"side/{n}", *texts[n::30]) for n in range(30)))
        clean(database, CleanSettings())
        chosen = ExportSettings(format=Format.SHARDS, tokenizer=str(model), **settings)
        export(database, folder, chosen)
    return folder
