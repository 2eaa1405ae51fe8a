"""`gfxvet speed` on a program and on the GPU: from a stand-in's figures, and with a real torch."""

import json
import os
import re
import subprocess
import sys
import time

import pytest
from support import ROOT, write
from support.machines import RX_6800, Machine

RATES = [
    {"work": "matmul", "dtype": "float16", "value": 25e12},
    {"work": "matmul", "dtype": "bfloat16", "value": 25e12},
    {"work": "matmul", "dtype": "float32", "value": 5e12},
    {"work": "memory", "value": 400e9},
]
PRODUCTS = {"kind": "matmul", "name": "linear", "dtype": "float16", "seconds": 2.5, "flops": 50e12}
MATH = {
    **PRODUCTS,
    "kind": "attention",
    "path": "math",
    "seconds": 7.5,
    "flops": 12.5e12,
    "calls": 32,
    "replay": {},
}
REPLAYS = {"plain": {"seconds": 0.3}, "fused": {"seconds": 0.3}, "gemm": {"seconds": 0.1}}
TOY = """
import sys, torch
class Net(torch.nn.Module):
    def forward(self, x):
        return torch.nn.functional.scaled_dot_product_attention(x, x, x)
torch.backends.cuda.enable_flash_sdp(False)
torch.manual_seed(0)
net, x = Net(), torch.randn(1, 4, 1024, 16)
print(sum(net(x).sum().item() for _ in range(8)))
"""


@pytest.fixture
def plan(tmp_path):
    """plan(operator, ...) makes the stand-in, and returns the end of speed's command line."""

    def make(*operators, seconds=None, **changes):
        stage = {"name": "UNet", "subject": "a step", "calls": 24, "operators": operators}
        stage["seconds"] = seconds or sum(each["seconds"] for each in operators)
        contents = {"device": "cuda:0", "stages": [stage], "rates": RATES, "replays": REPLAYS}
        write(tmp_path / "plan.json", json.dumps({**contents, **changes}))
        program = tmp_path / "env/bin/python"
        text = (ROOT / "tests/fakes/measured_program.py").read_text()
        write(program, f"#!{sys.executable} -IS\n{text}")
        write(tmp_path / "env/pyvenv.cfg", "version = 3.12.0\n")
        program.chmod(0o755)
        return "--allow-cpu", "--app", program, "--", program

    return make


def causes(report):
    return [finding["cause"] for finding in report["findings"]]


def children(tmp_path):
    path = tmp_path / "children.txt"
    return [line.split() for line in path.read_text().splitlines()] if path.exists() else []


def test_it_leads_with_the_time_the_floor_and_the_cost_and_exits_as_the_program(gfxvet, plan):
    result = gfxvet("speed", *plan(PRODUCTS, MATH, status=5), status=5)
    assert result.stdout.splitlines()[:2] == [
        "the program's output",
        "A step takes 10.0 s; this GPU could do it in about 2.50 s; "
        "unfused attention costs 7.00 s.",
    ]
    assert "gfxvet run --with attention-gemm -- /" in result.stdout
    assert len(result.stdout.splitlines()) < 30


def test_json_has_the_floor_and_each_cures_gain_and_the_program_goes_to_stderr(gfxvet, plan):
    result = gfxvet("speed", "--json", *plan(PRODUCTS, MATH), status=0)
    report = json.loads(result.stdout)
    assert "the program's output" in result.stderr
    (stage,) = report["stages"]
    assert (stage["name"], stage["seconds"], stage["floor_seconds"]) == ("UNet", 10, 2.5)
    assert [(e["kind"], e["seconds"], e["flops"]) for e in stage["operators"]] == [
        ("matmul", 2.5, 50e12),
        ("attention", 7.5, 12.5e12),
    ]
    assert [
        (cure["setting"], round(cure["gain"], 6), cure["wins"]) for cure in report["cures"]
    ] == [
        ("attention-gemm", 2, True),
        ("attention-fused", 1, False),
    ]


SLOW_BFLOAT16 = [RATES[0], {**RATES[1], "value": 2e12}, *RATES[2:]]
CONVOLUTION = {**PRODUCTS, "kind": "convolution", "flops": 5e12, "calls": 40}


def convolution(library):
    return {**CONVOLUTION, "replay": {"switches": {"library_convolution": library}}}


@pytest.mark.parametrize(
    ("operators", "changes", "expected"),
    [
        ([{**MATH, "path": "fused", "seconds": 1}], {}, []),
        ([{**MATH, "path": "gemm"}], {}, []),
        ([{"kind": "other", "uncounted": True, "seconds": 9}], {}, []),
        ([{**PRODUCTS, "dtype": "float32", "seconds": 10}], {}, ["matmul-float32"]),
        ([{**PRODUCTS, "dtype": "bfloat16"}], {"rates": SLOW_BFLOAT16}, ["bf16-emulated"]),
        ([{"kind": "copy", "upload": True, "bytes": 9e9, "seconds": 2}], {}, ["weights-streamed"]),
        ([{**PRODUCTS, "seconds": 20}], {"spilled_bytes": 1e9}, ["weights-streamed"]),
        ([{**PRODUCTS, "on_cpu": True}], {}, ["operator-on-cpu"]),
        ([CONVOLUTION], {}, ["convolution-slow"]),
        ([{**PRODUCTS, "seconds": 6, "calls": 200}], {}, ["matmul-slow"]),
        ([{**PRODUCTS, "seconds": 6, "calls": 20_000}], {}, []),
        ([{**PRODUCTS, "seconds": 6, "bytes": 2e12}], {}, []),
        ([], {"seconds": 9}, ["host-bound"]),
        (
            [MATH, {**PRODUCTS, "on_cpu": True, "seconds": 9}],
            {},
            ["operator-on-cpu", "attention-unfused"],
        ),
    ],
)
def test_each_cause_is_named_the_costliest_first(gfxvet, plan, operators, changes, expected):
    assert causes(gfxvet.json("speed", *plan(PRODUCTS, *operators, **changes))) == expected


@pytest.mark.parametrize("fork", ["main.py", "detect_gpu.py", "patchzluda.bat"])
@pytest.mark.parametrize(
    ("operator", "seconds", "advice"),
    [
        ({**PRODUCTS, "dtype": "float32", "seconds": 10}, None, "--force-fp32"),
        ({"kind": "copy", "upload": True, "bytes": 9e9, "seconds": 2}, None, "--novram"),
        ({**PRODUCTS, "on_cpu": True}, None, "--cpu-vae"),
        ({**MATH, "path": "written", "replay": None}, None, "--use-pytorch-cross-attention"),
        (convolution(library=False), None, "miopen-on"),
        (convolution(library=True), None, "gfxvet tune"),
        (PRODUCTS, 20, "batch_size"),
    ],
)
def test_comfyui_and_its_forks_get_their_own_options_from_any_python(
    gfxvet, plan, tmp_path, fork, operator, seconds, advice
):
    for name in ("main.py", "comfy/model_management.py", fork):
        write(tmp_path / "ComfyUI" / name)
    python = plan(PRODUCTS, operator, seconds=seconds)[-1]
    (finding,) = gfxvet.json("speed", "--allow-cpu", "--", python, "ComfyUI/main.py")["findings"]
    assert advice in finding["fix"]
    assert ("miopen-on" in finding["fix"]) == (advice == "miopen-on")
    assert not re.search(r"diffusers|transformers|torch\.compile|\.to\(", str(finding["fix"]))


def test_comfyui_is_given_its_option_for_float16(gfxvet, plan, tmp_path):
    script = write(tmp_path / "ComfyUI/main.py")
    write(tmp_path / "ComfyUI/comfy/model_management.py")
    python = plan({**PRODUCTS, "dtype": "bfloat16"}, rates=SLOW_BFLOAT16)[-1]
    (finding,) = gfxvet.json("speed", "--allow-cpu", "--", python, script)["findings"]
    assert "--fp16-unet" in finding["fix"]


@pytest.mark.parametrize("has_gpu", [True, False])
def test_a_programs_own_cpu_option_is_the_cause_where_there_is_a_gpu(
    gfxvet, plan, tmp_path, has_gpu
):
    machine = Machine(tmp_path / "root")
    root = (machine.add(RX_6800) if has_gpu else machine).root
    python = plan(PRODUCTS, device="cpu")[-1]
    report = gfxvet.json("speed", "--sysroot", root, "--", python, "main.py", "--cpu")
    assert causes(report) == ["operator-on-cpu"] * has_gpu


@pytest.mark.parametrize(("device", "doubts"), [("cuda:0", []), ("cpu", ["torch-cpu-only"])])
def test_torch_is_doubted_only_if_nothing_ran_on_the_gpu(gfxvet, plan, tmp_path, device, doubts):
    python = plan(PRODUCTS, {**PRODUCTS, "on_cpu": True}, device=device)[-1]
    root = Machine(tmp_path / "root").add(RX_6800).root
    (finding,) = gfxvet.json("speed", "--sysroot", root, "--", python)["findings"]
    assert (finding["cause"], finding["could_be"]) == ("operator-on-cpu", doubts)


@pytest.mark.parametrize(("seconds", "verdict"), [(1, "slows it."), (9, "explains the gap.")])
def test_a_stage_far_above_its_floor_gets_no_all_clear(gfxvet, plan, seconds, verdict):
    report = gfxvet.json("speed", *plan(PRODUCTS, {"kind": "elementwise", "seconds": seconds}))
    assert report["summary"].endswith(f"No known cause {verdict}")


def test_a_stage_whose_operators_were_not_seen_is_not_judged(gfxvet, plan):
    summary = gfxvet.json("speed", *plan(seconds=4))["summary"]
    assert summary == "A step takes 4.00 s. Its work could not be counted, so it is not judged."


def test_a_worker_on_the_cpu_does_not_hide_the_job_on_the_gpu(gfxvet, plan):
    worker = {"job": 1, "device": "cpu", "stages": [{"name": "Resize", "calls": 9, "seconds": 1}]}
    assert gfxvet.json("speed", *plan(PRODUCTS, worker=worker))["stages"][0]["name"] == "UNet"


def test_uncounted_time_enters_the_floor_as_measured(gfxvet, plan):
    report = gfxvet.json(
        "speed", *plan(PRODUCTS, {"kind": "other", "uncounted": True, "seconds": 4})
    )
    assert report["stages"][0]["floor_seconds"] == 6


@pytest.mark.parametrize(
    ("result", "problem"),
    [({"seconds": 0.01, "wrong": True}, "wrong numbers"), ({"sleep": 60}, "time limit")],
)
def test_a_cure_that_is_wrong_or_hangs_is_rejected_and_never_kept(gfxvet, plan, result, problem):
    command = plan(PRODUCTS, MATH, replays={**REPLAYS, "gemm": result})
    report = gfxvet.json(
        "speed", "--keep", "--timeout", "60" if "wrong" in result else "3", *command
    )
    (rejected,) = report["rejected_cures"]
    assert rejected["setting"] == "attention-gemm" and problem in rejected["problem"]
    assert not list(gfxvet.home.rglob("profiles/*"))


def test_keep_reaches_run_and_env_and_with_reaches_the_replays(gfxvet, plan, tmp_path):
    command = plan(PRODUCTS, MATH)
    assert (
        "kept attention-gemm" in gfxvet("speed", "--keep", "--with", "conv-gemm", *command).stderr
    )
    assert {child[2] for child in children(tmp_path)} == {"gemm"}
    assert "GFXVET_ATTENTION=gemm" in gfxvet("run", "--dry-run", *command, status=0).stdout
    lines = gfxvet("env", command[-1], status=0).stdout
    assert "GFXVET_ATTENTION=gemm" in lines and "hook_site" in lines and "GFXVET_CONV" not in lines


def test_a_server_gets_a_report_after_each_job_and_our_trials_yield_to_it(gfxvet, plan, tmp_path):
    def serve(command):
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
        arguments = [gfxvet.path, "speed", *command]
        return subprocess.Popen(arguments, env=gfxvet.environment(), cwd=tmp_path, **pipes)

    def wait_for(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.05)

    with serve(plan(PRODUCTS, MATH)) as server:
        for _ in range(2):
            print("job", file=server.stdin)
            assert any(line.startswith("A step takes") for line in server.stdout)
        server.stdin.close()
        assert "A step takes" not in server.stdout.read()
    assert [child[0] for child in children(tmp_path)] == ["plain", "fused", "gemm"]

    (tmp_path / "children.txt").unlink()
    with serve(plan(PRODUCTS, MATH, replays={"plain": {"sleep": 50}})) as server:
        print("job", file=server.stdin)
        wait_for(lambda: children(tmp_path))
        print("busy", file=server.stdin)
        wait_for(lambda: not os.path.exists(f"/proc/{children(tmp_path)[0][1]}"))
        plan(PRODUCTS, MATH)


def test_the_page_does_not_name_the_user_in_a_class(gfxvet, plan, tmp_path):
    stage = {"name": "ZeldasNet", "subject": "a step", "calls": 24, "seconds": 10}
    command = plan(stages=[{**stage, "operators": [PRODUCTS, MATH]}])
    gfxvet("speed", "--html", "a.html", *command, env={"USER": "zelda"}, status=0)
    page = (tmp_path / "a.html").read_text()
    assert "&lt;user&gt;sNet" in page and "zelda" not in page.lower()


def test_the_page_draws_each_kind_and_keeps_names_as_text(gfxvet, plan, tmp_path):
    command = plan({**PRODUCTS, "name": "<script>\x1b[2J"}, MATH)
    assert "\x1b" not in gfxvet("speed", "--html", "a.html", *command, status=0).stdout
    page = (tmp_path / "a.html").read_text()
    assert '<rect class="attention" x="25.00%" width="75.00%"' in page
    assert "<script" not in page and "&lt;script&gt;" in page
    refused = gfxvet("speed", "--html", "plan.json", *command, status=2)
    assert "the program's output" not in refused.stdout


def test_a_program_without_stages_still_runs_and_is_told_so(gfxvet):
    result = gfxvet("speed", "--allow-cpu", "--", "sh", "-c", "echo hello; exit 3", status=3)
    assert result.stdout.startswith("hello\nNothing was measured.")
    assert gfxvet.json("speed", "--allow-cpu", "--", "true")["stages"] == []


@pytest.mark.parametrize(
    "arguments", ["python main.py", "--keep", "--markdown -- true", "--timeout soon -- true"]
)
def test_wrong_usage_starts_nothing(gfxvet, arguments):
    assert "gfxvet speed --help" in gfxvet("speed", *arguments.split(), status=2).stderr


def test_the_gpus_rates_stand_beside_its_cards_and_a_hang_loses_only_the_rest(gfxvet, plan):
    rates = [
        {"work": "matmul", "dtype": "float16", "value": 4e12},
        {"work": "matmul", "dtype": "float16", "path": "hipBLASLt", "value": 24e12},
        {"work": "memory", "value": 90e9},
        {"work": "convolution", "dtype": "float16", "sleep": 60},
    ]
    python = plan(PRODUCTS, rates=rates)[-1]
    report = gfxvet.json("speed", python, "--allow-cpu", "--timeout", "3", status=1)
    assert [rate["expected"] for rate in report["rates"]] == pytest.approx(
        [25.4e12, 25.4e12, 358.4e9, None]
    )
    assert "time limit" in report["rates"][-1]["problem"]
    assert causes(report) == ["blas-library-slow", "gpu-rate-low"]


def test_markdown_holds_the_rates_and_no_path(gfxvet, plan, tmp_path):
    python = plan(PRODUCTS, rates=RATES[:1])[-1]
    text = gfxvet("speed", python, "--allow-cpu", "--markdown", status=0).stdout
    assert "| matmul float16 | 25.0 TFLOPS | 25.4 TFLOPS |" in text and "RX 6800" in text
    assert tmp_path.name not in text


@pytest.mark.parametrize(
    ("busy", "levels", "expected"),
    [
        (99, "0: 500Mhz *\n1: 2475Mhz \n", ["gpu-clock-low"]),
        (99, "0: 500Mhz \n1: 2105Mhz *\n2: 2475Mhz \n", []),
        (3, "0: 500Mhz *\n1: 2475Mhz \n", []),
    ],
)
def test_a_clock_is_low_only_if_the_gpu_is_busy(gfxvet, plan, tmp_path, busy, levels, expected):
    root = Machine(tmp_path / "root").add(RX_6800).root
    for device in (root / "sys/bus/pci/devices").iterdir():
        write(device / "gpu_busy_percent", f"{busy}\n")
        write(device / "pp_dpm_sclk", levels)
    python = plan(PRODUCTS, rates=[{**RATES[0], "sleep": 1}])[-1]
    assert causes(gfxvet.json("speed", python, "--allow-cpu", "--sysroot", root)) == expected


@pytest.mark.slow
def test_a_real_torch_on_the_math_path_is_named_cured_and_otherwise_unchanged(gfxvet, rig):
    command = (rig("torch") / "bin/python", "-c", TOY)
    env = {"OMP_NUM_THREADS": 1}
    alone = subprocess.run(command, env=gfxvet.environment(env), capture_output=True, text=True)
    result = gfxvet("speed", "--json", "--keep", "--allow-cpu", "--", *command, env=env, status=0)
    report = json.loads(result.stdout)
    assert alone.stdout in result.stderr
    assert causes(report) == ["attention-unfused"]
    assert {cure["setting"] for cure in report["cures"]} == {"attention-fused", "attention-gemm"}
    (stage,) = report["stages"]
    assert sum(each["flops"] for each in stage["operators"]) == 4 * 4 * 1024 * 1024 * 16
    assert 0 < stage["floor_seconds"] < stage["seconds"]
    assert causes(gfxvet.json("speed", "--allow-cpu", "--", *command, env=env)) == []


@pytest.mark.slow
def test_a_real_torch_is_measured_on_the_cpu_only_when_allowed(gfxvet, rig):
    assert "--allow-cpu" in gfxvet("speed", rig("torch"), status=2).stderr
    report = gfxvet.json("speed", rig("torch"), "--allow-cpu", env={"OMP_NUM_THREADS": 1}, status=0)
    measured = {rate["work"] for rate in report["rates"] if rate["value"]}
    assert measured == {"matmul", "attention", "convolution", "memory"}
