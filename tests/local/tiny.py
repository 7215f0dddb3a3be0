"""A tiny model with SmolLM2's architecture, random weights and a token for each byte. It writes nonsense."""

import json

import numpy as np

from livingarena.engine.providers.local.convert import convert

WIDTH, HEADS, KEY_HEADS, THETA = 64, 4, 2, 10_000.0
CONTROLS = ["<|im_start|>", "<|im_end|>"]
TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)


def _byte_tokens():
    """Returns GPT-2's characters for the 256 bytes, in which unprintable bytes are moved up past 255."""
    shown = {*range(33, 127), *range(161, 173), *range(174, 256)}
    spare = iter(range(256, 512))
    return [chr(byte if byte in shown else next(spare)) for byte in range(256)]


TOKENS = [*_byte_tokens(), "zq", *CONTROLS]


def weights():
    rng = np.random.default_rng(0)
    keys = WIDTH // HEADS * KEY_HEADS
    shapes = {
        "embed_tokens": (len(TOKENS), WIDTH),
        "layers.0.input_layernorm": (WIDTH,),
        "layers.0.self_attn.q_proj": (WIDTH, WIDTH),
        "layers.0.self_attn.k_proj": (keys, WIDTH),
        "layers.0.self_attn.v_proj": (keys, WIDTH),
        "layers.0.self_attn.o_proj": (WIDTH, WIDTH),
        "layers.0.post_attention_layernorm": (WIDTH,),
        "layers.0.mlp.gate_proj": (96, WIDTH),
        "layers.0.mlp.up_proj": (96, WIDTH),
        "layers.0.mlp.down_proj": (WIDTH, 96),
        "norm": (WIDTH,),
    }
    drawn = {name: rng.normal(len(shape) == 1, 0.15, shape).astype("<f4") for name, shape in shapes.items()}
    # It writes only ASCII and never ends a reply by itself: the other tokens score 0, below the top 40.
    drawn["embed_tokens"][127:] = 0
    return {name: (values.view("<u4") & 0xFFFF0000).view("<f4") for name, values in drawn.items()}


def repository(context=16_384):
    """Returns the contents of the tiny model's repository, by file name."""
    index, data = {}, b""
    for name, values in weights().items():
        halves = (values.view("<u4") >> 16).astype("<u2").tobytes()
        span = [len(data), len(data) + len(halves)]
        index[f"model.{name}.weight"] = {"dtype": "BF16", "shape": values.shape, "data_offsets": span}
        data += halves
    header = json.dumps(index).encode()
    settings = {
        "config.json": {
            "model_type": "llama",
            "vocab_size": len(TOKENS),
            "max_position_embeddings": context,
            "num_hidden_layers": 1,
            "hidden_size": WIDTH,
            "intermediate_size": 96,
            "num_attention_heads": HEADS,
            "num_key_value_heads": KEY_HEADS,
            "rms_norm_eps": 1e-5,
            "rope_theta": THETA,
        },
        "tokenizer.json": {
            "model": {"vocab": {text: id for id, text in enumerate(TOKENS)}, "merges": [["z", "q"]]},
            "added_tokens": [
                {"id": TOKENS.index(text), "content": text, "special": True} for text in CONTROLS
            ],
        },
        "tokenizer_config.json": {
            "bos_token": CONTROLS[0],
            "eos_token": CONTROLS[1],
            "chat_template": TEMPLATE,
        },
    }
    files = {name: json.dumps(value).encode() for name, value in settings.items()}
    return files | {"model.safetensors": len(header).to_bytes(8, "little") + header + data}


def write_repository(folder, **shape):
    for name, content in repository(**shape).items():
        (folder / name).write_bytes(content)
    return folder


def write_gguf(folder, **shape):
    convert(write_repository(folder, **shape), folder / "tiny.gguf", "Q8_0", lambda *_: None)
    return folder / "tiny.gguf"
