"""`meda ner`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

from meda.commands.ner_score import score
from meda.commands.options import Overwrite, given
from meda.commands.training_options import (
    BatchSize,
    CheckpointMinutes,
    DeviceName,
    Epochs,
    FreezeWordEmbeddings,
    LearningRate,
    MaxSteps,
    MicroBatchSize,
    Out,
    PrecisionName,
    Seed,
    announce,
)
from meda.defaults import with_defaults
from meda.extras import require_train_extra
from meda_core.base_models import MULTILINGUAL_BASE
from training.ner.formats import OutputFormat
from training.ner.settings import Decoding, NerSettings
from training.settings import Device, Precision

app = Typer(name="ner", help="Find mentions of diseases and other entities.", no_args_is_help=True)

_DEFAULT = NerSettings()


@app.command()
def train(
    data: Annotated[
        Path, Argument(help="Annotated texts: DisTEMIST's layout, brat, CoNLL or JSONL.")
    ],
    out: Out,
    model: Annotated[
        str | None, Option(help=f"A hub name or a folder. Default: {MULTILINGUAL_BASE}.")
    ] = None,
    preset: Annotated[str | None, Option(help="distemist-mbert: the paper's system.")] = None,
    epochs: Epochs = None,
    max_steps: MaxSteps = None,
    batch_size: BatchSize = None,
    learning_rate: LearningRate = None,
    layer_decay: Annotated[
        float | None,
        Option(help=f"A layer's share of the rate above it. Default: {_DEFAULT.layer_decay}."),
    ] = None,
    mask_rate: Annotated[
        float | None, Option(help=f"Subwords hidden in training. Default: {_DEFAULT.mask_rate}.")
    ] = None,
    seed: Seed = None,
    validation_share: Annotated[
        float | None,
        Option(help=f"If DATA has no such part. Default: {_DEFAULT.validation_share}."),
    ] = None,
    window: Annotated[
        int | None, Option(help=f"Subwords that are read at a time. Default: {_DEFAULT.window}.")
    ] = None,
    decoding: Annotated[
        Decoding | None,
        Option(case_sensitive=False, help="Spans, by default rescored, or each word's best tag."),
    ] = None,
    rules: Annotated[
        str | None, Option(metavar="LANGUAGE", help="es: the paper's post-processing.")
    ] = None,
    freeze_word_embeddings: FreezeWordEmbeddings = None,
    device: DeviceName = None,
    precision: PrecisionName = None,
    micro_batch_size: MicroBatchSize = None,
    checkpoint_minutes: CheckpointMinutes = None,
    overwrite: Overwrite = False,
) -> None:
    """Train and score. Example: meda ner train data --model adapted --out tagger"""
    options = given(NerSettings, locals())
    settings = NerSettings(**with_defaults(NerSettings, options, preset))
    require_train_extra()
    from training.ner import job

    announce(job.summary(job.train_tagger(data, out, settings, overwrite=overwrite)), out)


@app.command()
def predict(
    folder: Annotated[Path, Argument(metavar="DIR", help="A trained tagger.")],
    texts: Annotated[Path, Argument(help="A folder of .txt files, one of them, or a table.")],
    out: Annotated[
        Path | None,
        Option(metavar="FILE", help=".tsv, .jsonl, .xlsx or a brat folder. Default: stdout."),
    ] = None,
    format: Annotated[
        OutputFormat | None, Option(case_sensitive=False, help="Default: by the name of --out.")
    ] = None,
    others: Annotated[
        list[Path] | None, Option("--with", metavar="DIR", help="Another tagger, which also votes.")
    ] = None,
    threshold: Annotated[
        float | None, Option(help="The least confidence of a mention. Default: the tagger's.")
    ] = None,
    device: DeviceName = None,
    precision: PrecisionName = None,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace what is at --out.")] = False,
) -> None:
    """Find mentions. Example: meda ner predict tagger texts --out mentions.tsv"""
    require_train_extra()
    from training.ner.annotating import annotate, survey

    folders = [folder, *(others or ())]
    total = survey(folders, texts, out, format, overwrite=overwrite)
    from training.ner.predictor import Predictor
    from training.runtime import keep_freed_memory

    keep_freed_memory()
    predictor = Predictor(folders, device or Device.AUTO, precision or Precision.AUTO, threshold)
    annotate(predictor, texts, out, format, overwrite=overwrite, total=total)


app.command()(score)
