"""Converts SmolLM's safetensors files to one quantised GGUF file, a few rows at a time to save memory."""

import json
import math
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from gguf import GGMLQuantizationType as Kind
from numpy.typing import NDArray

from livingarena.engine.errors import ArenaError

# By `model_type`: the architecture, and llama.cpp's name for how the tokenizer splits words.
_FAMILIES = {"llama": (gguf.MODEL_ARCH.LLAMA, "smollm"), "smollm3": (gguf.MODEL_ARCH.SMOLLM3, "smaug-bpe")}
_SETTINGS = ("config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja")
_ROWS = 128


@dataclass(frozen=True, slots=True)
class _Tensor:
    name: str
    shape: tuple[int, ...]
    kind: Kind
    file: Path
    offset: int
    rotary_heads: int
    """The number of attention heads if this is a query or key tensor, and otherwise 0."""

    @property
    def size(self) -> int:
        return math.prod(gguf.quant_shape_to_byte_shape(self.shape, self.kind))

    def blocks(self) -> Iterator[NDArray[np.float32]]:
        rows, width = math.prod(self.shape[:-1]), self.shape[-1]
        step = rows // self.rotary_heads if self.rotary_heads else _ROWS
        with self.file.open("rb") as file:
            file.seek(self.offset)
            for start in range(0, rows, step):
                halves = np.frombuffer(file.read(2 * width * min(step, rows - start)), "<u2")
                # A bfloat16 is the upper half of a float32.
                block = np.left_shift(halves, 16, dtype=np.uint32).view(np.float32).reshape(-1, width)
                if self.rotary_heads:
                    # transformers rotates row i of a head with row i + half; llama.cpp rotates neighbours.
                    block = np.stack(np.split(block, 2), axis=1).reshape(-1, width)
                yield block


def is_input(name: str) -> bool:
    """Whether `convert` needs the repository's file of this name."""
    return name in _SETTINGS or ("/" not in name and name.endswith(".safetensors"))


def convert(source: Path, target: Path, quantisation: str, report: Callable[[int, int], None]) -> None:
    """Converts the model in the folder `source` to the file `target`, resuming an interrupted conversion."""
    config = _read_json(source / "config.json")
    architecture, splitter = _FAMILIES[config["model_type"]]
    names = gguf.get_tensor_name_map(architecture, config["num_hidden_layers"])
    tensors = [
        tensor
        for file in sorted(source.glob("*.safetensors"))
        for tensor in _tensors(file, config, names, Kind[quantisation])
    ]
    header = target.with_suffix(".header")
    writer = gguf.GGUFWriter(header, gguf.MODEL_ARCH_NAMES[architecture])
    _describe_model(writer, config)
    _describe_tokenizer(writer, source, splitter)
    for tensor in tensors:
        writer.add_tensor_info(tensor.name, tensor.shape, np.dtype(np.float32), tensor.size, tensor.kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_ti_data_to_file()
    writer.close()
    opening = header.read_bytes()
    header.unlink()

    total = len(opening) + sum(tensor.size for tensor in tensors)
    target.touch()
    with target.open("r+b") as file:
        written = target.stat().st_size if file.read(len(opening)) == opening else 0
        file.truncate(written)
        file.seek(0)
        file.write(opening)
        end = len(opening)
        for tensor in tensors:
            start = writer.ggml_pad(end, writer.data_alignment)
            end = start + tensor.size
            if end > written:
                file.seek(start)
                for block in tensor.blocks():
                    file.write(gguf.quantize(block, tensor.kind).tobytes())
                    report(min(file.tell(), total), total)
        file.flush()
        os.fsync(file.fileno())


def _read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _tensors(path: Path, config: Any, names: gguf.TensorNameMap, kind: Kind) -> Iterator[_Tensor]:
    with path.open("rb") as file:
        index = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        data = file.tell()
    index.pop("__metadata__", None)
    heads = {"attn_q": config["num_attention_heads"], "attn_k": config["num_key_value_heads"]}
    for theirs, entry in index.items():
        name = names.get_name(theirs, try_suffixes=(".weight",))
        if name is None or entry["dtype"] != "BF16":
            raise ArenaError(
                f"The model's files have changed, and its tensor {theirs} cannot be converted.",
                "Update LivingArena, or name a repository with GGUF files.",
            )
        part = name.split(".")[-2]
        shape = tuple(entry["shape"])
        # The embeddings keep 8 bits, since they also score the next token, where an error costs most.
        stored = Kind.F32 if len(shape) == 1 else Kind.Q8_0 if part in ("token_embd", "output") else kind
        offset = data + entry["data_offsets"][0]
        yield _Tensor(name, shape, stored, path, offset, rotary_heads=heads.get(part, 0))


def _describe_model(writer: gguf.GGUFWriter, config: Any) -> None:
    writer.add_vocab_size(config["vocab_size"])
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_dimension_count(config["hidden_size"] // config["num_attention_heads"])
    writer.add_rope_freq_base(config["rope_theta"])


def _describe_tokenizer(writer: gguf.GGUFWriter, source: Path, splitter: str) -> None:
    tokenizer = _read_json(source / "tokenizer.json")
    settings = _read_json(source / "tokenizer_config.json")
    vocabulary = {
        number: (text, gguf.TokenType.NORMAL) for text, number in tokenizer["model"]["vocab"].items()
    }
    for added in tokenizer["added_tokens"]:
        kind = gguf.TokenType.CONTROL if added["special"] else gguf.TokenType.USER_DEFINED
        vocabulary[added["id"]] = (added["content"], kind)
    texts, kinds = zip(*(vocabulary[number] for number in range(len(vocabulary))), strict=True)
    merges = [pair if isinstance(pair, str) else " ".join(pair) for pair in tokenizer["model"]["merges"]]
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(splitter)
    writer.add_token_list(texts)
    writer.add_token_types([int(kind) for kind in kinds])
    writer.add_token_merges(merges)
    writer.add_add_bos_token(False)
    writer.add_eos_token_id(texts.index(settings["eos_token"]))
    if settings.get("bos_token"):
        writer.add_bos_token_id(texts.index(settings["bos_token"]))
    template = source / "chat_template.jinja"
    writer.add_chat_template(template.read_text("utf-8") if template.exists() else settings["chat_template"])
