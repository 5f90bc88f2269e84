"""Turns a BERT or XLM-R checkpoint into CTranslate2's int8 format, without PyTorch."""

import json
import shutil
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import common_spec, transformer_spec
from ctranslate2.specs.model_spec import NumpyVariable
from safetensors import deserialize

from crawler.models.local.files import (
    DETAILS_FILE,
    HEAD_FILE,
    POOLING_FILE,
    SENTENCEPIECE_FILE,
    TOKENIZER_FILE,
)
from policies.errors import ModelError

_MAX_TOKENS = 512
_ROBERTA_FIRST_POSITION = 2
_FLOAT_TYPES = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_VOCABULARY = "embeddings.word_embeddings"
_ROWS_AT_ONCE = 8192
_XLM_R_VOCABULARY_SIZES = range(250_002, 250_100)


def convert(source: Path, target: Path) -> None:
    """Write into `target` everything that `Encoder` loads."""
    config = json.loads((source / "config.json").read_text(encoding="utf-8"))
    if config.get("model_type") not in ("bert", "xlm-roberta") or config.get("hidden_act") != "gelu":
        raise ModelError(f"it is of type {config.get('model_type')!r}; only BERT and XLM-R models can be run")
    weights = _Weights(source / "model.safetensors")
    spec = _spec(config, weights)
    max_tokens = min(_MAX_TOKENS, len(spec.encoder.position_encodings.encodings))
    spec.validate()
    spec.optimize(quantization="int8")
    # Quantising the vocabulary whole would take a gigabyte, so until now one row has stood in for it.
    vocabulary = spec.encoder.embeddings[0]
    vocabulary.weight, vocabulary.weight_scale = map(NumpyVariable, weights.quantised(_VOCABULARY))
    # We pass token ids. Saving insists on a name for each, but loading is quicker without them.
    spec.register_vocabulary([str(number) for number in range(spec.get_vocabulary_size())])
    spec.save(str(target))
    (target / "vocabulary.json").write_text('["0"]', encoding="utf-8")
    np.savez(target / HEAD_FILE, **_head(weights))

    # SentencePiece holds XLM-R's vocabulary in a seventh of the memory that `tokenizers` needs for it.
    compact = config["vocab_size"] in _XLM_R_VOCABULARY_SIZES and (source / SENTENCEPIECE_FILE).exists()
    tokenizer_file = SENTENCEPIECE_FILE if compact else TOKENIZER_FILE
    shutil.copyfile(source / tokenizer_file, target / tokenizer_file)
    details = {
        "max_tokens": max_tokens,
        "segments": config["model_type"] == "bert" and config["type_vocab_size"] > 1,
        "pools_first_token": _pools_first_token(source),
    }
    (target / DETAILS_FILE).write_text(json.dumps(details), encoding="utf-8")


def read_arrays(path: Path) -> dict[str, Any]:
    """Return a checkpoint's arrays for `as_float32`, by their names without the architecture's prefix."""
    return {
        name.removeprefix("bert.").removeprefix("roberta."): np.frombuffer(
            tensor["data"], _FLOAT_TYPES[tensor["dtype"]]
        ).reshape(tensor["shape"])
        for name, tensor in deserialize(path.read_bytes())  # type: ignore[no-untyped-call]
        if tensor["dtype"] in _FLOAT_TYPES
    }


class _Weights:
    """A checkpoint's layers."""

    def __init__(self, path: Path) -> None:
        self._arrays = read_arrays(path)

    def __contains__(self, layer: str) -> bool:
        return f"{layer}.weight" in self._arrays

    def weight(self, layer: str, rows: slice = slice(None)) -> Any:
        return as_float32(self._arrays[f"{layer}.weight"][rows])

    def pair(self, *layers: str) -> tuple[Any, Any]:
        """Return the weights and biases of these layers, stacked."""
        biases = [as_float32(self._arrays[f"{layer}.bias"]) for layer in layers]
        return np.concatenate([self.weight(layer) for layer in layers]), np.concatenate(biases)

    def quantised(self, layer: str) -> tuple[Any, Any]:
        """Return a layer's weights in int8 and the scale of each row, as CTranslate2 would make them."""
        shape = self._arrays[f"{layer}.weight"].shape
        values, scales = np.empty(shape, np.int8), np.empty(shape[0], np.float32)
        for start in range(0, shape[0], _ROWS_AT_ONCE):
            rows = slice(start, start + _ROWS_AT_ONCE)
            block = self.weight(layer, rows)
            largest = np.abs(block).max(axis=1)
            scales[rows] = 127 / np.where(largest > 1e-30, largest, 127)
            values[rows] = np.rint(block * scales[rows, None])
        return values, scales


def as_float32(array: Any) -> Any:
    if array.dtype == np.uint16:  # numpy has no bfloat16: it is the upper half of a float32
        return (array.astype(np.uint32) << 16).view(np.float32)
    return array.astype(np.float32)


def _spec(config: dict[str, Any], weights: _Weights) -> Any:
    encoder = transformer_spec.TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=common_spec.Activation.GELU,
        layernorm_embedding=True,
        num_source_embeddings=2,
        embeddings_merge=common_spec.EmbeddingsMerge.ADD,
    )
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = weights.weight(_VOCABULARY, slice(1))
    encoder.embeddings[1].weight = weights.weight("embeddings.token_type_embeddings")
    first = _ROBERTA_FIRST_POSITION if config["model_type"] == "xlm-roberta" else 0
    encoder.position_encodings.encodings = weights.weight("embeddings.position_embeddings")[first:]
    norm = encoder.layernorm_embedding
    norm.gamma, norm.beta = weights.pair("embeddings.LayerNorm")
    for number, layer in enumerate(encoder.layer):
        _fill_layer(layer, weights, f"encoder.layer.{number}")

    spec = transformer_spec.TransformerEncoderModelSpec(encoder)
    spec.config.layer_norm_epsilon = config["layer_norm_eps"]
    spec.register_vocabulary(["0"])
    spec.config.unk_token = "0"
    return spec


def _fill_layer(layer: Any, weights: _Weights, name: str) -> None:
    attention, feed_forward = layer.self_attention, layer.ffn
    for linear, sources in (
        (attention.linear[0], [f"attention.self.{part}" for part in ("query", "key", "value")]),
        (attention.linear[1], ["attention.output.dense"]),
        (feed_forward.linear_0, ["intermediate.dense"]),
        (feed_forward.linear_1, ["output.dense"]),
    ):
        linear.weight, linear.bias = weights.pair(*(f"{name}.{source}" for source in sources))
    for norm, source in ((attention.layer_norm, "attention.output"), (feed_forward.layer_norm, "output")):
        norm.gamma, norm.beta = weights.pair(f"{name}.{source}.LayerNorm")


def _head(weights: _Weights) -> dict[str, Any]:
    """Return the two layers that make a reranker's score of its first token. An embedder has none."""
    for hidden, output in (("classifier.dense", "classifier.out_proj"), ("pooler.dense", "classifier")):
        if hidden in weights and output in weights:
            names = ("hidden_weight", "hidden_bias", "output_weight", "output_bias")
            return dict(zip(names, weights.pair(hidden) + weights.pair(output), strict=True))
    return {}


def _pools_first_token(source: Path) -> bool:
    pooling = source / POOLING_FILE
    return pooling.exists() and bool(json.loads(pooling.read_bytes()).get("pooling_mode_cls_token"))
