"""speed TRACE: real ROCm traces against TraceLens's tables, and small ones for each rule."""

import csv
import gzip
import json
import subprocess

import pytest
from support import ROOT

RX_6800 = {
    "name": "AMD Radeon Graphics",
    "totalGlobalMem": 17163091968,
    "computeMajor": 10,
    "computeMinor": 3,
    "numSms": 30,
}
SQUARES = [[4096, 4096], [4096.0, 4096.0]]  # as torch writes them, and as pandas does


def causes(report):
    return [each["cause"] for each in report["findings"]]


def kinds(report):
    return {each["kind"]: each for each in report["stages"][0]["operators"]}


@pytest.mark.parametrize(
    ("trace", "table", "kind"),
    [
        ("bert", "gemm", "matmul"),
        ("bert", "attention", "attention"),
        ("timesformer", "gemm", "matmul"),
    ],
)
def test_work_and_time_agree_with_tracelens(gfxvet, shared, trace, table, kind):
    folder = shared / "samples/traces"
    rows = list(csv.DictReader((folder / f"{trace}-{table}.csv").read_text().splitlines()))
    found = kinds(gfxvet.json("speed", folder / f"{trace}.json.gz"))[kind]
    flops = sum(float(row["GFLOPS_first"]) * 1e9 * int(row["name_count"]) for row in rows)
    seconds = sum(float(row["Kernel Time (µs)_sum"]) for row in rows) / 1e6
    assert found["flops"] == pytest.approx(flops, rel=0.002)
    assert found["seconds"] == pytest.approx(seconds, rel=0.002)


@pytest.mark.parametrize(
    ("trace", "expected"),
    [
        ("timesformer", ["attention-unfused"]),
        ("compiled", []),
        ("kernels-only", []),
        ("resnet", []),
    ],
)
def test_real_traces_get_their_cause_or_none(gfxvet, shared, trace, expected):
    assert causes(gfxvet.json("speed", shared / f"samples/traces/{trace}.json.gz")) == expected


class Recording:
    """Each step is an operator that launches one kernel, which starts when the last has ended."""

    def __init__(self, device=RX_6800, link="both"):
        self.device, self.link, self.events, self.time = device, link, [], 1e12

    def add(self, category, name, start, duration, thread=1, **arguments):
        event = {
            "ph": "X",
            "name": name,
            "pid": thread,
            "tid": thread,
            "ts": start,
            "dur": duration,
        }
        self.events.append(event | {"args": arguments, "cat": category})

    def step(self, operator, dims, kernel, duration, dtype="c10::Half", values=(), **arguments):
        number = len(self.events) + 1
        shapes = {"Input Dims": dims, "Input type": [dtype] * len(dims), "Concrete Inputs": values}
        if operator:
            self.add("cpu_op", operator, self.time, 10, **shapes, **{"External id": number})
        if self.link != "id":
            self.add("cuda_runtime", "hipLaunchKernel", self.time + 2, 1, correlation=number + 900)
        if self.link != "launch":
            arguments["External id"] = number
        self.add(
            "kernel", kernel, self.time + 20, duration, 0, correlation=number + 900, **arguments
        )
        self.time += duration
        return self

    def text(self):
        return json.dumps({"traceEvents": self.events, "deviceProperties": [self.device]})

    def report(self, gfxvet):
        return gfxvet.json("speed", "-", stdin=self.text())


@pytest.mark.parametrize("link", ["both", "id", "launch"])
def test_a_kernel_finds_its_operator_by_either_link(gfxvet, link):
    report = Recording(link=link).step("aten::mm", SQUARES, "unheard_of", 6000).report(gfxvet)
    assert kinds(report)["matmul"]["flops"] == 2 * 4096**3
    assert report["gfx"] == "gfx1030"
    assert report["stages"][0]["floor_seconds"] == pytest.approx(2 * 4096**3 / 25.4e12)


def test_the_end_of_the_step_before_the_recording_is_left_out(gfxvet):
    trace = Recording()
    trace.add("kernel", "Cijk_Alik_Bljk_HHS_BH", trace.time - 5000, 5000, 0, correlation=7)
    report = trace.step("aten::mm", SQUARES, "Cijk_Alik_Bljk_HHS_BH", 6000).report(gfxvet)
    assert report["stages"][0]["seconds"] == kinds(report)["matmul"]["seconds"] == 0.006
    assert report["notes"] == ["Kernels launched before the recording began are left out: 1."]


def test_the_gpu_is_not_idle_while_earlier_kernels_run(gfxvet):
    trace = Recording().step("aten::add", SQUARES, "on_another_stream", 10, stream=4)
    trace.add("kernel", "Cijk_Alik_Bljk_HHS_BH", trace.time, 50_020, 0, correlation=7)
    trace.time += 50_000
    report = trace.step("aten::mm", SQUARES, "Cijk_Alik_Bljk_HHS_BH", 6000).report(gfxvet)
    assert (report["stages"][0]["seconds"], causes(report)) == (0.00601, [])


def test_earlier_kernels_do_not_make_a_gpu_the_busiest(gfxvet):
    trace = Recording()
    trace.add("kernel", "Cijk_Alik_Bljk_HHS_BH", trace.time, 50_000, 0, correlation=7, device=1)
    report = trace.step("aten::mm", SQUARES, "Cijk_Alik_Bljk_HHS_BH", 6000).report(gfxvet)
    assert (report["stages"][0]["seconds"], kinds(report)["matmul"]["flops"]) == (0.006, 2**37)


def test_a_trace_with_only_earlier_kernels_is_read_whole(gfxvet):
    trace = Recording()
    trace.add("kernel", "Cijk_Alik_Bljk_HHS_BH", trace.time, 5000, 0, correlation=7)
    trace.add("cuda_runtime", "hipLaunchKernel", trace.time, 1, correlation=8)
    assert kinds(trace.report(gfxvet))["matmul"]["seconds"] == 0.005


def test_emulated_bfloat16_is_named(gfxvet):
    trace = Recording().step("aten::mm", SQUARES, "Cijk_Alik_Bljk_BBS_BH", 18000, "c10::BFloat16")
    assert causes(trace.report(gfxvet)) == ["bf16-emulated"]


def test_another_vendors_trace_has_work_but_no_floor(gfxvet):
    trace = Recording({"name": "NVIDIA H100 80GB HBM3", "computeMajor": 9, "numSms": 132})
    trace.step("aten::mm", SQUARES, "nvjet_hsh_256x128", 200)
    trace.step(None, [], "void pytorch_flash::flash_fwd_kernel<Flash_fwd_kernel_traits<64>>()", 100)
    trace.step(None, [], "triton_poi_fused__scaled_dot_product_flash_attention_addmm_3", 50)
    report = trace.report(gfxvet)
    times = {kind: round(each["seconds"] * 1e6) for kind, each in kinds(report).items()}
    assert times == {"matmul": 200, "attention": 100, "elementwise": 50}
    assert not report["stages"][0]["floor_seconds"] and report["gfx"] is None


@pytest.mark.parametrize(
    ("product", "expected"), [("aten::bmm", ["attention-unfused"]), ("aten::mm", [])]
)
def test_a_softmax_is_attention_only_between_batched_products(gfxvet, product, expected):
    trace = Recording().step(product, [[8, 4096, 64], [8, 64, 4096]], "Cijk_Ailk", 1000)
    trace.step("aten::_softmax", [[8, 4096, 4096]], "cunn_SoftMaxForward", 5000)
    trace.step(product, [[8, 4096, 4096], [8, 4096, 64]], "Cijk_Ailk", 1000)
    assert causes(trace.report(gfxvet)) == expected


def test_uploads_in_every_step_are_streamed_weights(gfxvet):
    trace = Recording()
    for _ in range(3):
        trace.step("aten::copy_", SQUARES, "Memcpy HtoD (Host -> Device)", 9000, bytes=2**26)
        trace.step("aten::mm", SQUARES, "Cijk_Alik", 6000)
    assert causes(trace.report(gfxvet)) == ["weights-streamed"]


@pytest.mark.parametrize("kernel", ["Im2d2Col_v2", "Im3d2Col", "batch_norm2d", "patch2d_kernel"])
def test_a_kernel_whose_name_resembles_an_upload_is_none(gfxvet, kernel):
    trace = Recording().step("aten::convolution", [[1, 8, 64, 64], [8, 8, 3, 3]], kernel, 9000)
    report = trace.report(gfxvet)
    assert causes(report) == [] and list(kinds(report)) == ["convolution"]


@pytest.mark.parametrize(
    ("parent", "advice"),
    [("aten::_scaled_dot_product_attention_math", "attention-fused"), ("forward", '"sdpa"')],
)
def test_only_torchs_own_attention_gets_a_cure_of_ours(gfxvet, parent, advice):
    trace = Recording()
    trace.add("cpu_op", parent, trace.time - 1, 8000)
    trace.step("aten::bmm", [[8, 4096, 64], [8, 64, 4096]], "Cijk_Ailk", 1000)
    trace.step("aten::_softmax", [[8, 4096, 4096]], "cunn_SoftMaxForward", 5000)
    trace.step("aten::bmm", [[8, 4096, 4096], [8, 4096, 64]], "Cijk_Ailk", 1000)
    (finding,) = trace.report(gfxvet)["findings"]
    assert advice in finding["fix"]


@pytest.mark.parametrize(("node", "gfx"), [(0, "gfx1030"), (1, "gfx1030"), (2, "gfx1103")])
def test_rocm_counts_the_processor_among_its_devices(gfxvet, node, gfx):
    events = Recording().step("aten::mm", SQUARES, "gemm", 6000, device=node).events
    trace = {"traceEvents": events, "deviceProperties": [RX_6800, {"name": "AMD Radeon 780M"}]}
    assert gfxvet.json("speed", "-", stdin=json.dumps(trace))["gfx"] == gfx


def test_only_the_busiest_gpu_is_summed(gfxvet):
    trace = Recording().step("aten::mm", SQUARES, "gemm", 6000, device=1)
    report = trace.step("aten::mm", SQUARES, "gemm", 7000, device=2).report(gfxvet)
    assert report["stages"][0]["seconds"] == pytest.approx(0.007)


def test_compression_and_a_byte_order_mark_change_nothing(gfxvet, tmp_path):
    text = (ROOT / "tests/fuzz/seeds/trace/kinds").read_bytes()
    (tmp_path / "plain").write_bytes(b"\xef\xbb\xbf" + text)
    (tmp_path / "packed").write_bytes(gzip.compress(text))
    report = gfxvet.json("speed", "plain")
    assert report == gfxvet.json("speed", "packed")
    assert kinds(report)["convolution"]["flops"] == 2 * (16 * 16) * (8 * 4 * 3 * 3)


BAD = {
    "empty": b"",
    "gfxvet explain": b"llama_perf_context_print: eval time",
    "no traceEvents": b'{"a": 1}',
    "cut short": b'{"traceEvents": [{"cat": "kernel"',
    "damaged at byte 2": b'{"traceEvents": [{"a": inf}]}',
    "nested": b"[" * 1000,
    "no GPU kernels": b'{"traceEvents": [{"cat": "cuda_runtime", "name": "hipLaunchKernel"}]}',
    "a value of more than": b'["' + b"a" * 2**25,
}


@pytest.mark.parametrize("words", BAD)
def test_what_is_no_trace_is_refused(gfxvet, tmp_path, words):
    (tmp_path / "t.json").write_bytes(BAD[words])
    result = gfxvet("speed", "t.json", status=2)
    assert words in result.stderr and "t.json" in result.stderr


PROFILE = """
import torch
from torch.nn import functional as F
from torch.utils.flop_counter import FlopCounterMode
def work():
    x = torch.randn(2, 4, 17, 17, requires_grad=True)
    x = torch.nn.Conv2d(4, 8, 3, stride=2, padding=1, groups=2)(x)
    x = torch.nn.ConvTranspose2d(8, 6, 4, stride=2)(x)
    x = torch.nn.Linear(20, 32)(x)
    with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.MATH):
        return F.scaled_dot_product_attention(x, x, x)
with torch.profiler.profile(record_shapes=True) as profile:
    work()
profile.export_chrome_trace("trace.json")
with FlopCounterMode(display=False) as counter:
    work()
print(counter.get_total_flops())
"""


def test_a_trace_of_real_torch_has_the_work_that_torch_counts(gfxvet, rig, tmp_path):
    counted = subprocess.check_output([rig("torch") / "bin/python", "-c", PROFILE], cwd=tmp_path)
    found = kinds(gfxvet.json("speed", "trace.json"))
    assert sum(each["flops"] for each in found.values()) == int(counted)
