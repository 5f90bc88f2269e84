"""One converted model in memory: text in, scores or vectors out. Every call blocks, and is thread-safe."""

import json
import struct
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import NamedTuple

import ctranslate2
import numpy as np
from numpy.typing import NDArray

from crawler.config.cores import usable_cores
from crawler.models.base import LateMatch, Vector
from crawler.models.local.files import DETAILS_FILE, HEAD_FILE, MODEL_FILE, SENTENCEPIECE_FILE, TOKENIZER_FILE
from crawler.models.local.token_table import TokenTable, unit
from policies.text.strings import storable

THREADS = min(usable_cores(), 8)  # each takes about 15 MB, and eight keep up with one event loop

_BATCH_TOKENS = 288  # larger batches are no faster on a CPU, and each thread keeps its largest buffers
_MAX_PADDING = 1.25
_MAX_QUESTION_TOKENS = 96
_MAX_CONTEXT_TOKENS = 64
_MAX_CHARS_PER_TOKEN = 12
_INPUT_VECTORS = b"encoder/embeddings_0/weight\0"  # their name in CTranslate2's file
_VARIABLE_HEADER = struct.Struct("<BIIBI")  # rank, rows, columns, type and bytes


class _Tokenizer(NamedTuple):
    encode: Callable[[str], list[int]]
    start: int
    end: int
    surprisal: Callable[[int], float] | None = None  # of a token, in nats


class Encoder:
    """A BERT or XLM-R model, run in int8."""

    def __init__(self, folder: Path) -> None:
        details = json.loads((folder / DETAILS_FILE).read_bytes())
        self._folder = folder
        self._max_tokens: int = details["max_tokens"]
        self._segments: bool = details["segments"]
        self._pools_first_token: bool = details["pools_first_token"]
        self._tokenizer = _load_tokenizer(folder)
        with np.load(folder / HEAD_FILE) as head:
            self._head = dict(head)
        self._model = ctranslate2.Encoder(
            str(folder), compute_type="auto", inter_threads=THREADS, intra_threads=1
        )
        self._question_states = lru_cache(64)(self._read_question)

    @property
    def is_reranker(self) -> bool:
        return bool(self._head) and len(self._head["output_bias"]) == 1

    @cached_property
    def token_table(self) -> TokenTable | None:
        """The model's input vectors for cheap matching, if its tokenizer knows how rare each token is."""
        if not (surprisal := self._tokenizer.surprisal):
            return None
        return TokenTable(_input_vectors(self._folder), self.tokens, self._question_tokens, surprisal)

    def tokens(self, text: str) -> list[int]:
        """Return as much of a text as the model can read."""
        readable = storable(text[: self._max_tokens * _MAX_CHARS_PER_TOKEN])
        return self._tokenizer.encode(readable)[: self._max_tokens - 2]

    def logits(self, question: str, texts: Sequence[str]) -> list[float]:
        """Return how well each text answers, as the reranker's log-odds."""
        start, end = self._tokenizer.start, self._tokenizer.end
        first = [start, *self._question_tokens(question), *[end] * (1 if self._segments else 2)]
        room = self._max_tokens - len(first) - 1
        rows = [[*first, *self.tokens(text)[:room], end] for text in texts]
        head = self._head
        logits = [0.0] * len(rows)
        for index, states in self._run(rows, second_segment_at=len(first) if self._segments else None):
            hidden = np.tanh((head["hidden_weight"] * states[0]).sum(axis=1) + head["hidden_bias"])
            logits[index] = float(head["output_weight"][0] @ hidden + head["output_bias"][0])
        return logits

    def vectors(self, groups: Sequence[Sequence[str]]) -> list[list[Vector]]:
        """Return a vector for each text. The texts of a group are read as one, and then pooled apart."""
        start, end = self._tokenizer.start, self._tokenizer.end
        pieces = [[self.tokens(text) for text in group] for group in groups]
        rows = [[start, *list(chain(*group))[: self._max_tokens - 2], end] for group in pieces]
        vectors: list[list[Vector]] = [[] for _ in groups]
        for index, states in self._run(rows):
            if len(pieces[index]) == 1:
                vectors[index] = [states[0].copy() if self._pools_first_token else states.sum(axis=0)]
            else:
                bounds = accumulate(map(len, pieces[index]), initial=1)
                vectors[index] = [states[begin:stop].sum(axis=0) for begin, stop in pairwise(bounds)]
        return vectors

    def late_matches(self, question: str, texts: Sequence[tuple[str, str]]) -> list[LateMatch]:
        """Return how each text, given with its context, matches the question as a whole and token by token.

        A model that was trained for one vector a text gives all of a text's tokens nearly that vector.
        What is left when their mean is taken away says what each token means where it stands.
        """
        start, end = self._tokenizer.start, self._tokenizer.end
        whole, tokens = self._question_states(question)
        contexts = [[start, *self.tokens(context)[:_MAX_CONTEXT_TOKENS]] for context, _ in texts]
        rows = [
            [*[*context, *self.tokens(body)][: self._max_tokens - 1], end]
            for context, (_, body) in zip(contexts, texts, strict=True)
        ]
        found = {}
        for index, states in self._run(rows):
            cosines = np.einsum("ik,jk->ij", unit(states - states.mean(axis=0)), tokens)
            in_context = cosines[: len(contexts[index])].max(axis=0)
            found[index] = LateMatch(float(unit(states[:1])[0] @ whole), cosines.max(axis=0), in_context)
        return [found[index] for index in range(len(texts))]

    def _question_tokens(self, question: str) -> list[int]:
        return self.tokens(question)[:_MAX_QUESTION_TOKENS] or [self._tokenizer.end]

    def _read_question(self, question: str) -> tuple[Vector, Vector]:
        """Return the question's vector, and one for each of its tokens."""
        row = [self._tokenizer.start, *self._question_tokens(question), self._tokenizer.end]
        [(_, states)] = self._run([row])
        return unit(states[:1])[0], unit(states[1:-1] - states.mean(axis=0))

    def _run(
        self, rows: list[list[int]], second_segment_at: int | None = None
    ) -> Iterator[tuple[int, Vector]]:
        """Yield the index and the final states of each row, shortest first."""
        for batch in _batches(rows):
            ids = [rows[index] for index in batch]
            first = second_segment_at or self._max_tokens
            types = [[0] * min(first, len(row)) + [1] * (len(row) - first) for row in ids]
            output = self._model.forward_batch(ids, token_type_ids=types)
            for index, states in zip(batch, np.asarray(output.last_hidden_state), strict=True):
                yield index, states[: len(rows[index])].copy()


@lru_cache(maxsize=2)
def load(folder: Path) -> Encoder:
    """Return the model in a folder. Weights never change, so calls in one process share it."""
    return Encoder(folder)


def _batches(rows: list[list[int]]) -> Iterator[list[int]]:
    """Yield indices of rows that are about equally long, since padding costs as much as text."""
    batch: list[int] = []
    for index in sorted(range(len(rows)), key=lambda index: len(rows[index])):
        length = len(rows[index])
        if batch and (
            length * (len(batch) + 1) > _BATCH_TOKENS or length > len(rows[batch[0]]) * _MAX_PADDING
        ):
            yield batch
            batch = []
        batch.append(index)
    if batch:
        yield batch


def _input_vectors(folder: Path) -> NDArray[np.int8]:
    """Return the vocabulary's vectors, mapped from the model's own file so that they take no second copy."""
    with (folder / MODEL_FILE).open("rb") as file:
        beginning = file.read(4096)  # variables are sorted by name, and this one comes among the first
    at = beginning.index(_INPUT_VECTORS) + len(_INPUT_VECTORS)
    _, rows, columns, _, _ = _VARIABLE_HEADER.unpack_from(beginning, at)
    return np.asarray(
        np.memmap(folder / MODEL_FILE, np.int8, "r", at + _VARIABLE_HEADER.size, (rows, columns))
    )


def _load_tokenizer(folder: Path) -> _Tokenizer:
    if (folder / SENTENCEPIECE_FILE).exists():
        from sentencepiece import SentencePieceProcessor

        pieces = SentencePieceProcessor(model_file=str(folder / SENTENCEPIECE_FILE))
        # XLM-R numbers pieces one higher than SentencePiece does, and its unknown piece is 3.
        return _Tokenizer(
            lambda text: [piece + 1 if piece else 3 for piece in pieces.encode(text)],
            start=0,
            end=2,
            surprisal=lambda token: -float(pieces.get_score(token - 1)),
        )

    from tokenizers import Tokenizer

    editable = Tokenizer.from_file(folder / TOKENIZER_FILE)
    editable.padding = editable.truncation = None
    tokenizer = editable.compile()
    start, end = tokenizer.encode("").ids
    return _Tokenizer(
        lambda text: tokenizer.encode(text, add_special_tokens=False, encode_special_tokens=True).ids,
        start,
        end,
    )
