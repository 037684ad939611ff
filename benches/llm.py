#!/usr/bin/env python3
"""Decodes with examples/llm and with PyTorch, on seeded weights of SmolLM2-135M's shape, and compares the two.

Each takes one token at a time, and reads the next one back. It fails unless the logits agree.
"""

import argparse
import json
import re
import struct
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch  # type: ignore[import-not-found, unused-ignore]

HIDDEN, WIDE, HEADS, KEY_HEADS, HEAD, VOCABULARY = 576, 1536, 9, 3, 64, 49152
EPSILON, THETA = 1e-5, 100000.0
PROMPT = [504, 3575, 282, 4649, 314]
# The largest difference in a logit. They spread about 1 around zero.
TOLERANCES = {"f32": 1e-3, "bf16": 0.5}

Tensor = Any
functional = torch.nn.functional


def make_weights(layers: int) -> dict[str, Tensor]:
    torch.manual_seed(1)
    shapes: dict[str, tuple[int, ...]] = {"embed_tokens": (VOCABULARY, HIDDEN), "norm": (HIDDEN,)}
    of_layer: dict[str, tuple[int, ...]] = {
        "input_layernorm": (HIDDEN,),
        "post_attention_layernorm": (HIDDEN,),
        "self_attn.q_proj": (HEADS * HEAD, HIDDEN),
        "self_attn.k_proj": (KEY_HEADS * HEAD, HIDDEN),
        "self_attn.v_proj": (KEY_HEADS * HEAD, HIDDEN),
        "self_attn.o_proj": (HIDDEN, HEADS * HEAD),
        "mlp.gate_proj": (WIDE, HIDDEN),
        "mlp.up_proj": (WIDE, HIDDEN),
        "mlp.down_proj": (HIDDEN, WIDE),
    }
    shapes |= {f"layers.{layer}.{name}": shape for layer in range(layers) for name, shape in of_layer.items()}
    return {
        name: (torch.randn(shape) / shape[1] ** 0.5 if len(shape) == 2 else 1 + torch.randn(shape) / 10).bfloat16()
        for name, shape in shapes.items()
    }


def save(folder: Path, weights: dict[str, Tensor], layers: int) -> None:
    config = {
        "model_type": "llama",
        "hidden_size": HIDDEN,
        "intermediate_size": WIDE,
        "num_hidden_layers": layers,
        "num_attention_heads": HEADS,
        "num_key_value_heads": KEY_HEADS,
        "vocab_size": VOCABULARY,
        "rms_norm_eps": EPSILON,
        "rope_theta": THETA,
        "tie_word_embeddings": True,
    }
    (folder / "config.json").write_text(json.dumps(config))
    header, end = {}, 0
    for name, weight in weights.items():
        start, end = end, end + 2 * weight.numel()
        header[f"model.{name}.weight"] = {"dtype": "BF16", "shape": list(weight.shape), "data_offsets": [start, end]}
    text = json.dumps(header).encode()
    with (folder / "model.safetensors").open("wb") as file:
        file.write(struct.pack("<Q", len(text)) + text)
        for weight in weights.values():
            file.write(weight.view(torch.int16).numpy().tobytes())


class Model:
    """With PyTorch's fused norm and attention, and a cache that never moves."""

    def __init__(self, weights: dict[str, Tensor], layers: int, positions: int, dtype: Any, device: str) -> None:
        self.weights = {name: weight.to(device, dtype) for name, weight in weights.items()}
        self.cache = torch.zeros(layers, 2, 1, KEY_HEADS, positions, HEAD, dtype=dtype, device=device)
        self.caches = [(layer[0], layer[1]) for layer in self.cache]
        self.positions = torch.arange(positions, device=device)
        angles = self.positions[:, None] / THETA ** (torch.arange(HEAD // 2, device=device) / (HEAD // 2))
        self.cos = torch.cat([angles.cos(), angles.cos()], 1).to(dtype)
        self.sin = torch.cat([-angles.sin(), angles.sin()], 1).to(dtype)

    def logits(self, token: Tensor, position: Tensor, seen: int | None) -> Tensor:
        """Attends to the first `seen` positions. A graph cannot know that number, and masks the rest instead."""
        w = self.weights
        cos, sin = self.cos[position], self.sin[position]
        mask = (self.positions <= position).view(1, 1, 1, -1) if seen is None else None
        x = w["embed_tokens"][token]
        for layer, (keys, values) in enumerate(self.caches):
            name = f"layers.{layer}."
            normed = functional.rms_norm(x, (HIDDEN,), w[name + "input_layernorm"], EPSILON)
            q, k, v = (functional.linear(normed, w[f"{name}self_attn.{it}_proj"]).view(1, -1, 1, HEAD) for it in "qkv")
            q, k = (torch.addcmul(it * cos, it.roll(HEAD // 2, -1), sin) for it in (q, k))
            keys.index_copy_(2, position, k)
            values.index_copy_(2, position, v)
            # The queries of one key head stand as its rows, so no key is repeated.
            q = q.view(1, KEY_HEADS, -1, HEAD)
            mixed = functional.scaled_dot_product_attention(q, keys[:, :, :seen], values[:, :, :seen], mask)
            x = x + functional.linear(mixed.reshape(1, -1), w[name + "self_attn.o_proj"])
            normed = functional.rms_norm(x, (HIDDEN,), w[name + "post_attention_layernorm"], EPSILON)
            gate, up = (functional.linear(normed, w[f"{name}mlp.{it}_proj"]) for it in ("gate", "up"))
            x = x + functional.linear(functional.silu(gate) * up, w[name + "mlp.down_proj"])
        return functional.linear(functional.rms_norm(x, (HIDDEN,), w["norm"], EPSILON), w["embed_tokens"])[0]


def milliseconds(step: Callable[[int, int], int], tokens: int) -> float:
    """For each new token but the first, as the example counts. The best of three runs."""
    times = []
    for _ in range(3):
        for position, given in enumerate(PROMPT):
            token = step(given, position)
        start = time.perf_counter()
        for position in range(len(PROMPT), len(PROMPT) + tokens - 1):
            token = step(token, position)
        times.append((time.perf_counter() - start) * 1e3 / (tokens - 1))
    return min(times)


def graphed(model: Model) -> Callable[[int, int], int]:
    inputs = torch.zeros(2, dtype=torch.int64, device="cuda")
    pinned = torch.zeros(2, dtype=torch.int64).pin_memory()
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        model.logits(inputs[:1], inputs[1:], None)
    torch.cuda.current_stream().wait_stream(stream)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        chosen = model.logits(inputs[:1], inputs[1:], None).argmax()

    def step(token: int, position: int) -> int:
        pinned[0], pinned[1] = token, position
        inputs.copy_(pinned, non_blocking=True)
        graph.replay()
        return int(chosen)

    return step


def compare(args: argparse.Namespace, folder: Path, weights: dict[str, Tensor], dtype: str) -> bool:
    def run(*more: str) -> str:
        command = [args.llm, "--model", str(folder), "--dtype", dtype, "--tokens", str(args.tokens), "--ids", *more]
        return subprocess.run([*command, " ".join(map(str, PROMPT))], check=True, stdout=subprocess.PIPE).stdout.decode()

    tokens = [int(word) for word in run("--logits", str(folder / "logits")).splitlines()[0].split()]
    ours = torch.frombuffer(bytearray((folder / "logits").read_bytes()), dtype=torch.float32).view(-1, VOCABULARY)
    reports = [run() for _ in range(3)]
    ours_ms, report = min((float(re.findall(r"([\d.]+) ms each", report)[0]), report) for report in reports)
    print(f"\n{dtype}\n" + report.split("\n", 2)[2], end="")

    ids = torch.arange(VOCABULARY, device=args.device)

    def eager_logits(model: Model, token: int, position: int) -> Tensor:
        return model.logits(ids[token : token + 1], ids[position : position + 1], position + 1)

    # The reference is in f32 for both types, and reads the example's tokens.
    model = Model(weights, args.layers, len(tokens), torch.float32, args.device)
    theirs = torch.stack([eager_logits(model, token, at) for at, token in enumerate(tokens[:-1])])
    theirs = theirs[len(PROMPT) - 1 :].cpu()
    error = float((ours - theirs).abs().max())
    same = int((theirs.argmax(1) == torch.tensor(tokens[len(PROMPT) :])).sum())
    print(f"Logits are within {error:.1e} of PyTorch's in f32. It chooses {same} of the {args.tokens} tokens too.")

    if dtype == "bf16":
        model = Model(weights, args.layers, len(tokens), torch.bfloat16, args.device)
    steps = {"eager": lambda: lambda token, position: int(eager_logits(model, token, position).argmax())}
    if args.device == "cuda":
        steps["as a CUDA graph"] = lambda: graphed(model)  # type: ignore[assignment, unused-ignore]
    for name, make_step in steps.items():
        theirs_ms = milliseconds(make_step(), args.tokens)  # type: ignore[no-untyped-call, unused-ignore]
        print(f"PyTorch {name}: {theirs_ms:.3f} ms each. The example takes {ours_ms / theirs_ms:.2f} of that.", flush=True)
    return error <= TOLERANCES[dtype]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("llm", help="an optimised build of examples/llm")
    parser.add_argument("--tokens", type=int, default=64)
    parser.add_argument("--layers", type=int, default=30)
    parser.add_argument("--device", default="cuda", help="PyTorch's")
    args = parser.parse_args()
    weights = make_weights(args.layers)
    with tempfile.TemporaryDirectory() as name, torch.inference_mode():
        save(Path(name), weights, args.layers)
        verdicts = [compare(args, Path(name), weights, dtype) for dtype in TOLERANCES]
    return 0 if all(verdicts) else 1


if __name__ == "__main__":
    sys.exit(main())
