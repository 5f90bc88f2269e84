"""Small models from the Hugging Face hub, written as the GGUF files that llama.cpp loads.

llama.cpp's own converter needs PyTorch. This one knows BERT and Llama, and needs only numpy.
"""

import json
from pathlib import Path

import gguf
import numpy as np
from filelock import FileLock
from huggingface_hub import snapshot_download

from crawler.models.local.cache import cache_folder
from crawler.models.local.conversion import as_float32, read_arrays

_FILES = ["config.json", "model.safetensors", "tokenizer.json", "tokenizer_config.json"]


def converted(model):
    """The path of a hub model's GGUF file, which is made once."""
    target = cache_folder() / "tests" / f"{model.partition('/')[2]}.gguf"
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"):
        if not target.exists():
            _convert(Path(snapshot_download(model, allow_patterns=_FILES)), target.with_suffix(".partial"))
            target.with_suffix(".partial").rename(target)
    return target


def _convert(source, target):
    config, tokenizer, settings = (
        json.loads((source / name).read_bytes()) for name in _FILES if "json" in name
    )
    tensors = {name: as_float32(array) for name, array in read_arrays(source / "model.safetensors").items()}
    writer = gguf.GGUFWriter(target, config["model_type"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    is_bert = config["model_type"] == "bert"
    (_describe_bert if is_bert else _describe_llama)(writer, config, tokenizer, settings, tensors)
    architecture = gguf.MODEL_ARCH.BERT if is_bert else gguf.MODEL_ARCH.LLAMA
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    for name, tensor in tensors.items():
        writer.add_tensor(names.get_name(name, try_suffixes=(".weight", ".bias")) or name, tensor)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _add_vocabulary(writer, tokenizer, spelled=str):
    vocabulary = tokenizer["model"]["vocab"]
    special = {token["content"] for token in tokenizer["added_tokens"]}
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_token_list([token if token in special else spelled(token) for token in tokens])
    writer.add_token_types(
        [gguf.TokenType.CONTROL if it in special else gguf.TokenType.NORMAL for it in tokens]
    )


def _describe_bert(writer, config, tokenizer, settings, tensors):
    writer.add_layer_norm_eps(config["layer_norm_eps"])
    writer.add_causal_attention(False)
    writer.add_token_type_count(config["type_vocab_size"])
    writer.add_tokenizer_model("bert")
    _add_vocabulary(writer, tokenizer, lambda token: token[2:] if token.startswith("##") else "▁" + token)
    is_reranker = "classifier.weight" in tensors
    writer.add_pooling_type(gguf.PoolingType.RANK if is_reranker else gguf.PoolingType.MEAN)
    for part in ("weight", "bias"):
        pooler = tensors.pop(f"pooler.dense.{part}")
        if is_reranker:
            tensors[f"cls.{part}"], tensors[f"cls.output.{part}"] = pooler, tensors.pop(f"classifier.{part}")


def _describe_llama(writer, config, tokenizer, settings, tensors):
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    _add_vocabulary(writer, tokenizer)
    writer.add_token_merges(
        [it if isinstance(it, str) else " ".join(it) for it in tokenizer["model"]["merges"]]
    )
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_chat_template(settings["chat_template"])
    head_size = config["hidden_size"] // config["num_attention_heads"]
    for name, tensor in tensors.items():
        if name.endswith(("q_proj.weight", "k_proj.weight")):  # llama.cpp rotates neighbours, not halves
            tensor = (
                tensor.reshape(-1, 2, head_size // 2, tensor.shape[1]).swapaxes(1, 2).reshape(tensor.shape)
            )
        tensors[name] = tensor.astype(np.float16) if tensor.ndim == 2 else tensor
