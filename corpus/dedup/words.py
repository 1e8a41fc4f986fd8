"""Words as numbers, and the words in which two paragraphs may never differ."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

Hashes = NDArray[np.uint64]

# Each of these is guarded together with the word after it: the unit of a number, whatever it is,
# and the thing that is denied. Danish first, then English and Spanish.
_NEGATIONS = """
    ikke ej ingen intet ingenting aldrig uden hverken næppe undtagen frarådes undgå undgås
    no not non never without neither nor none cannot sin ni nunca jamás ningún ninguna tampoco
"""
_NUMBERS = """
    nul én ét to tre fire fem seks syv otte ni ti elleve tolv tretten fjorten femten seksten
    sytten atten nitten tyve tredive fyrre halvtreds tres halvfjerds firs halvfems hundrede
    tusind tusinde million millioner halv halvt halve halvanden kvart dobbelt første tredje
    fjerde femte sjette syvende ottende niende tiende ii iii iv
    zero one two three four five six seven eight nine ten eleven twelve half once twice
    cero uno dos cuatro cinco seis siete ocho nueve diez doce
"""
_PER = "pr per hver hvert every cada"
# These are guarded wherever they stand.
_UNITS = """
    g mg kg μg ug mcg ng gram milligram mikrogram nanogram kilo kilogram l dl cl ml μl liter
    milliliter mol mmol μmol nmol ie iu enhed enheder mm cm m mmhg kpa procent promille grader
    tablet tabletter kapsel kapsler dråbe dråber pust teskefuld spiseskefuld
    sekund sekunder minut minutter time timer døgn dag dage uge uger måned måneder år
    daglig dagligt ugentlig ugentligt månedlig månedligt årlig årligt
    dagen døgnet ugen måneden året timen minuttet gang gange flere
    morgen morgenen formiddag middag middagen eftermiddag aften aftenen nat natten sengetid
    hour hours day days week weeks month months year years daily weekly monthly
    hora horas día días semana semanas mes meses año años
"""
# These reverse a statement or a limit, or say for whom and by which route a dose is meant.
_OPPOSITES = """
    over under mindst højst før efter mere mindre højere lavere høj højt lav lavt positiv negativ
    højre venstre maksimalt minimalt barn børn voksen voksne unge ældre nyfødte spædbørn
"""
# Danish u- is English un-, except in the common stems that are listed.
_OPPOSITE_PREFIX = re.compile(
    "hyper|hypo|kontraindi|ikke-|non-|u(?!d|nd|ng|ge|rin)|øg|nedsæt|nedsat|reducer|fordobl|halver"
    "|intra|subkutan|subcutan|sublingual|peroral|oral|rektal|epidural"
)
_FRACTIONS = frozenset(("halv", "halvt", "kvart"))

_BINDS_NEXT = frozenset((_NEGATIONS + _NUMBERS + _PER).split())
_GUARDED = frozenset((_UNITS + _OPPOSITES).split())
_NUMBER_WORD = re.compile(r"\w+og(tyve|tredive|fyrre|halvtreds|tres|halvfjerds|firs|halvfems)")
_SIGNS = frozenset("<>≤≥=±+−×/%‰°")
_EDGES = "()[]{}\"'«»“”„‘’!?:;*•·"
_PLACE_STEP = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, slots=True)
class Words:
    """The words of a batch of paragraphs, end to end."""

    hashes: Hashes
    counts: NDArray[np.int64]
    """Words in each paragraph."""
    guards: Hashes
    """For each paragraph, a hash of its numbers, units and negations, in their order."""


def read_words(texts: Sequence[str]) -> Words:
    """The punctuation around a word is ignored, and so is ordinary letter case."""
    split = [text.split() for text in texts]
    pieces = list(chain.from_iterable(split))
    distinct = {piece: index for index, piece in enumerate(dict.fromkeys(pieces))}
    forms = [_form(piece) for piece in distinct]
    index = np.fromiter(map(distinct.__getitem__, pieces), np.int64, len(pieces))
    owner = np.repeat(np.arange(len(texts)), [len(words) for words in split])

    def where(test: Callable[[str], object]) -> NDArray[np.bool_]:
        return np.array([bool(test(form.casefold())) for form in forms], bool)[index]

    # A dash on its own counts only before a number, where it is a sign or makes a range.
    before_number = np.zeros(len(index), bool)
    before_number[:-1] = where(lambda form: form[:1].isdigit())[1:] & (owner[1:] == owner[:-1])
    is_word = where(bool) & (before_number | ~where("-".__eq__))
    index, owner = index[is_word], owner[is_word]

    hashes = np.array([xxh3_64_intdigest(form.encode()) for form in forms], np.uint64)[index]
    binds = where(_binds_next)
    guarded = binds | where(_is_guarded)
    guarded[1:] |= binds[:-1] & (owner[1:] == owner[:-1])
    # Two words back is what tells "en og en halv" from "en halv".
    guarded[:-2] |= where(_FRACTIONS.__contains__)[2:] & (owner[2:] == owner[:-2])
    guards = _ordered_sums(hashes[guarded], owner[guarded], len(texts))
    return Words(hashes, np.bincount(owner, minlength=len(texts)), guards)


def mix(values: Hashes) -> Hashes:
    """Scramble 64 bits, so that sums of the results collide no more often than chance."""
    values = (values ^ (values >> np.uint64(31))) * np.uint64(0xD6E8FEB86659FD93)
    return values ^ (values >> np.uint64(32))


def _form(piece: str) -> str:
    if piece in ("-", "–"):
        return "-"
    # A leading point or minus belongs to a number, so only the end loses those.
    word = piece.lstrip(_EDGES).rstrip(_EDGES + ".,-–")
    # A capital inside a word can carry meaning: mIE is a billionth of MIE.
    inner_capital = not (word.islower() or word.isupper() or word.istitle())
    return word if inner_capital else word.casefold()


def _binds_next(form: str) -> bool:
    if form in _BINDS_NEXT or form.endswith(("n't", "n’t")):
        return True
    if form.isalpha():
        return "og" in form and _NUMBER_WORD.fullmatch(form) is not None
    return any(character.isnumeric() or character in _SIGNS for character in form)


def _is_guarded(form: str) -> bool:
    return form in _GUARDED or form == "-" or _OPPOSITE_PREFIX.match(form) is not None


def _ordered_sums(hashes: Hashes, owner: NDArray[np.int64], owners: int) -> Hashes:
    place = np.arange(len(owner)) - np.searchsorted(owner, owner)
    sums = np.zeros(owners, np.uint64)
    np.add.at(sums, owner, mix(hashes + place.astype(np.uint64) * _PLACE_STEP))
    return sums
