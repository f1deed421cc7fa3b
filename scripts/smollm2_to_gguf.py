"""Downloads SmolLM2-135M-Instruct and writes it as a GGUF file for llama.cpp.

Usage: smollm2_to_gguf.py OUT.gguf

llama.cpp's own converter needs PyTorch, which is many times larger than this model.
"""

import json
import struct
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray

REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"

Weights = NDArray[np.float32]


def fetch(name: str) -> bytes:
    return Path(hf_hub_download(REPOSITORY, name)).read_bytes()


def tensors(safetensors: bytes) -> Iterator[tuple[str, Weights]]:
    """The file is a length, a JSON index of that length, and then the data."""
    (index_length,) = struct.unpack_from("<Q", safetensors)
    index = json.loads(safetensors[8 : 8 + index_length])
    index.pop("__metadata__", None)
    data = memoryview(safetensors)[8 + index_length :]
    for name, entry in index.items():
        if entry["dtype"] != "BF16":
            sys.exit(f"{name} is {entry['dtype']}, and only BF16 is converted")
        halves = np.frombuffer(data[slice(*entry["data_offsets"])], dtype="<u2")
        # A bfloat16 is the upper half of a float32.
        widened = np.left_shift(halves, 16, dtype=np.uint32).view(np.float32)
        yield name, widened.reshape(entry["shape"])


def interleave_halves(weights: Weights, heads: int) -> Weights:
    """Transformers rotates row i of a head with row i + half, and llama.cpp with its neighbour."""
    rows = np.arange(len(weights)).reshape(heads, 2, -1)
    return weights[rows.transpose(0, 2, 1).flatten()]


def describe_model(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_rope_freq_base(config["rope_theta"])


def describe_tokenizer(writer: gguf.GGUFWriter, config: dict[str, Any]) -> None:
    tokenizer = json.loads(fetch("tokenizer.json"))
    by_id = {number: token for token, number in tokenizer["model"]["vocab"].items()}
    kinds = [gguf.TokenType.NORMAL] * len(by_id)
    for added in tokenizer["added_tokens"]:
        kinds[added["id"]] = gguf.TokenType.CONTROL
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")
    writer.add_token_list([by_id[number] for number in range(len(by_id))])
    writer.add_token_types(kinds)
    writer.add_token_merges(tokenizer["model"]["merges"])
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template(
        json.loads(fetch("tokenizer_config.json"))["chat_template"]
    )


def convert(out: Path) -> None:
    config = json.loads(fetch("config.json"))
    writer = gguf.GGUFWriter(out, "llama")
    describe_model(writer, config)
    describe_tokenizer(writer, config)
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH.LLAMA, config["num_hidden_layers"])
    rotated = {
        "q_proj": config["num_attention_heads"],
        "k_proj": config["num_key_value_heads"],
    }
    for name, weights in tensors(fetch("model.safetensors")):
        layer = name.removesuffix(".weight")
        heads = rotated.get(layer.rpartition(".")[2])
        ordered = interleave_halves(weights, heads) if heads else weights
        writer.add_tensor(f"{names[layer]}.weight", ordered)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    convert(Path(sys.argv[1]))
