"""Times PyTorch's CUDA kernels on the benchmark's sizes. Each line is a name and microseconds."""

import statistics
from collections.abc import Callable

import torch

BATCH = 20


def microseconds(work: Callable[[], torch.Tensor]) -> float:
    """Several calls go between two events, so that the GPU never waits for Python."""
    start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
    start.record()
    for _ in range(BATCH):
        work()
    end.record()
    end.synchronize()
    return 1000 * start.elapsed_time(end) / BATCH


torch.backends.cuda.matmul.allow_tf32 = False
a, b = torch.randn(2, 8192, 4096, device="cuda")
x, y = a[:4096].half(), b[:4096].half()
x_bfloat, y_bfloat = x.bfloat16(), y.bfloat16()
q, k, v = torch.randn(3, 1, 16, 4096, 64, device="cuda", dtype=torch.half)
kernels: dict[str, Callable[[], torch.Tensor]] = {
    "add": lambda: a + b,
    "softmax": lambda: a.softmax(-1),
    "rms_norm": lambda: torch.nn.functional.rms_norm(a, (4096,), b[0], 1e-5),
    "matrix_product": lambda: a[:4096] @ b[:4096],
    "half_product": lambda: x @ y.T,
    "bfloat_product": lambda: x_bfloat @ y_bfloat.T,
    "attention": lambda: torch.nn.functional.scaled_dot_product_attention(q, k, v),
}
for name, kernel in kernels.items():
    print(name, statistics.median(microseconds(kernel) for _ in range(5)))
