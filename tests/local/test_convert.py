import numpy as np
import pytest

from livingarena.engine.errors import ArenaError
from livingarena.engine.providers.local import runtime
from livingarena.engine.providers.local.convert import convert
from tests.local import tiny


def next_token_logs(tokens):
    """Computes the next token's log probabilities with a plain Llama forward pass, as a reference."""
    w = {name.split(".")[-1]: values.astype(float) for name, values in tiny.weights().items()}
    size = tiny.WIDTH // tiny.HEADS
    angles = np.outer(range(len(tokens)), tiny.THETA ** (-np.arange(0, size, 2) / size))

    def norm(x, name):
        return x / np.sqrt((x**2).mean(-1, keepdims=True) + 1e-5) * w[name]

    def heads(x, name):
        split = (x @ w[name].T).reshape(len(tokens), -1, size).swapaxes(0, 1)
        return split.repeat(tiny.HEADS // len(split), axis=0)

    def rotated(x):
        return (x[..., : size // 2] + 1j * x[..., size // 2 :]) * np.exp(1j * angles)

    x = w["embed_tokens"][tokens]
    q, k, v = (heads(norm(x, "input_layernorm"), name) for name in ("q_proj", "k_proj", "v_proj"))
    attention = np.exp((rotated(q)[:, -1:] * rotated(k).conj()).real.sum(-1) / np.sqrt(size))
    attention /= attention.sum(-1, keepdims=True)
    x = x[-1] + w["o_proj"] @ (attention[..., None] * v).sum(1).ravel()
    gate, up = (w[name] @ norm(x, "post_attention_layernorm") for name in ("gate_proj", "up_proj"))
    x += w["down_proj"] @ (gate / (1 + np.exp(-gate)) * up)
    logits = w["embed_tokens"] @ norm(x, "norm")
    return logits - np.log(np.exp(logits).sum())


def test_a_converted_model_predicts_what_the_original_does(tiny_gguf):
    tokens = list(b"Which river?")
    reply = runtime.load(tiny_gguf, 256).handle_completions(
        {"prompt": tokens, "max_tokens": 1, "n_probs": 20}
    )
    top = reply["choices"][0]["logprobs"]["content"][0]["top_logprobs"]
    expected = next_token_logs(tokens)[[entry["id"] for entry in top]]
    assert len(top) == 20
    assert [entry["logprob"] for entry in top] == pytest.approx(expected, abs=0.08)


@pytest.mark.parametrize("kept", [0.02, 0.7, 0.999])
def test_an_interrupted_conversion_ends_in_the_same_file(tmp_path, kept):
    source, target = tiny.write_repository(tmp_path), tmp_path / "out.gguf"
    fresh, resumed = [], []
    convert(source, target, "Q4_0", lambda done, total: fresh.append(done))
    whole = target.read_bytes()
    target.write_bytes(whole[: int(len(whole) * kept)])
    convert(source, target, "Q4_0", lambda done, total: resumed.append(done))
    assert target.read_bytes() == whole
    assert (len(resumed) < len(fresh)) == (kept > 0.1)


def test_weights_of_another_type_are_refused(tmp_path):
    file = tiny.write_repository(tmp_path) / "model.safetensors"
    file.write_bytes(file.read_bytes().replace(b'"BF16"', b' "F16"'))
    with pytest.raises(ArenaError, match="cannot be converted"):
        convert(tmp_path, tmp_path / "out.gguf", "Q4_0", lambda *_: None)
