"""Downloads SmolLM2-135M-Instruct and writes it as a GGUF file for llama.cpp: `python smollm_to_gguf.py OUT.gguf`.

Needs gguf, huggingface_hub, ml_dtypes and safetensors.
"""

import json
import sys
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  Importing it teaches NumPy the bfloat16 that the weights are stored in.
import numpy as np
from huggingface_hub import hf_hub_download
from safetensors.numpy import load_file

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"

Document = dict[str, Any]


def document(name: str) -> Document:
    return json.loads(Path(hf_hub_download(MODEL, name)).read_bytes())


def head_size(config: Document) -> int:
    return config["hidden_size"] // config["num_attention_heads"]


def add_architecture(writer: gguf.GGUFWriter, config: Document) -> None:
    for add, setting in (
        (writer.add_context_length, "max_position_embeddings"),
        (writer.add_embedding_length, "hidden_size"),
        (writer.add_feed_forward_length, "intermediate_size"),
        (writer.add_block_count, "num_hidden_layers"),
        (writer.add_head_count, "num_attention_heads"),
        (writer.add_head_count_kv, "num_key_value_heads"),
        (writer.add_layer_norm_rms_eps, "rms_norm_eps"),
        (writer.add_rope_freq_base, "rope_theta"),
        (writer.add_bos_token_id, "bos_token_id"),
        (writer.add_eos_token_id, "eos_token_id"),
    ):
        add(config[setting])
    writer.add_rope_dimension_count(head_size(config))


def add_tokenizer(writer: gguf.GGUFWriter) -> None:
    tokenizer = document("tokenizer.json")
    by_id = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    tokens = [by_id[number] for number in range(len(by_id))]
    control = {added["content"] for added in tokenizer["added_tokens"]}
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in control else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(document("tokenizer_config.json")["chat_template"])


def with_rotary_pairs_adjacent(weights: np.ndarray, size: int) -> np.ndarray:
    """Transformers rotates row i of a head with row i + size/2, and llama.cpp rotates neighbouring rows."""
    head, row = np.divmod(np.arange(len(weights)), size)
    return weights[head * size + row // 2 + row % 2 * (size // 2)]


def add_weights(writer: gguf.GGUFWriter, config: Document) -> None:
    names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    for stored_name, weights in load_file(hf_hub_download(MODEL, "model.safetensors")).items():
        layer = stored_name.removesuffix(".weight")
        if layer.endswith(("q_proj", "k_proj")):
            weights = with_rotary_pairs_adjacent(weights, head_size(config))
        # llama.cpp wants the norms, which are vectors, at full precision.
        precision = np.float32 if weights.ndim == 1 else np.float16
        writer.add_tensor(f"{names[layer]}.weight", weights.astype(precision))


def convert(destination: str) -> None:
    config = document("config.json")
    writer = gguf.GGUFWriter(destination, arch="llama")
    add_architecture(writer, config)
    add_tokenizer(writer)
    add_weights(writer, config)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    convert(sys.argv[1])
