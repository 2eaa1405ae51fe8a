"""What `run` and its kin take from APP and from the command itself."""

import os
import subprocess
import sys

import pytest
from support import causes, write
from support.apps import Venv
from support.machines import RX_6800, RX_9070_XT, Machine
from support.terminal import Terminal

SAYS_WHO = '#!/bin/sh\necho "$0 $1 in $VIRTUAL_ENV"\n'


@pytest.fixture
def comfyui(tmp_path):
    write(tmp_path / "ComfyUI/main.py")
    return write(tmp_path / "ComfyUI/comfy/model_management.py").parents[1]


@pytest.mark.parametrize(
    "command",
    [["python", "main.py"], ["python3", "main.py"], ["nice", "python", "main.py"]],
    ids=" ".join,
)
@pytest.mark.parametrize(
    "start", [["run"], ["collect", "-o", "shapes.txt"]], ids=["run", "collect"]
)
def test_app_chooses_the_python(gfxvet, tmp_path, comfyui, start, command):
    venv = Venv(comfyui / "venv", python=SAYS_WHO).bundled_rocm()
    root = Machine(tmp_path / "root").add(RX_6800).root
    result = gfxvet(*start, "--app", "ComfyUI", "--sysroot", root, "--", *command, status=0)
    assert result.stdout == f"{venv.python} {comfyui}/main.py in {venv.root}\n"


def test_a_python_named_by_its_path_stays(gfxvet, tmp_path, comfyui):
    Venv(comfyui / "venv", python=SAYS_WHO)
    other = Venv(tmp_path / "other", python=SAYS_WHO).python
    result = gfxvet("run", "--app", "ComfyUI", "--allow-cpu", "--", other, status=0)
    assert result.stdout.startswith(str(other))


@pytest.mark.parametrize("place", ["venv", ".venv", "comfy-env", "ComfyUI/rocm72"])
def test_an_environment_near_the_application_is_found(gfxvet, tmp_path, comfyui, place):
    venv = Venv(tmp_path / place).torch("cpu")
    Venv(tmp_path / "tools")
    for arguments, cwd in [(["ComfyUI"], tmp_path), (["ComfyUI/main.py"], tmp_path), ([], comfyui)]:
        assert str(venv.python) in gfxvet("doctor", "--no-exec", *arguments, cwd=cwd).stdout


@pytest.mark.parametrize(
    ("place", "script", "is_comfyui"),
    [
        ("conda", "ComfyUI/main.py", True),
        ("conda", "main.py", False),
        ("conda", "lone/detect_gpu.py", False),
        ("envs/conda", "ComfyUI/main.py", True),
        ("ComfyUI/venv", "ComfyUI/main.py", True),
        ("ComfyUI/venv", "main.py", False),
        ("ComfyUI/venv", "fooocus/fooocus_version.py", False),
    ],
)
def test_the_script_tells_the_application(gfxvet, tmp_path, comfyui, place, script, is_comfyui):
    """ComfyUI turns on fused attention by itself, so only other programs get the variable."""
    venv = Venv(tmp_path / place).bundled_rocm()
    venv.file("torch/lib/aotriton.images/amd-gfx120x/flash/attn_fwd/a.aks2")
    write(tmp_path / script)
    root = Machine(tmp_path / "root").add(RX_9070_XT).root
    plan = gfxvet("run", "--dry-run", "--sysroot", root, "--", venv.python, script, status=0)
    assert ("AOTRITON" not in plan.stdout) == is_comfyui


@pytest.mark.parametrize(("folder", "belongs"), [("trainer/scripts", True), ("elsewhere", False)])
def test_a_script_in_a_subfolder_belongs_to_its_trainer(gfxvet, tmp_path, folder, belongs):
    write(tmp_path / "trainer/modules/trainer/GenericTrainer.py")
    python = Venv(tmp_path / "trainer/venv", python=SAYS_WHO).bundled_rocm().python
    script = write(tmp_path / folder / "train.py")
    gfxvet("collect", "-o", "shapes.txt", "--allow-cpu", "--", python, script, status=0)
    assert ("# application: onetrainer" in (tmp_path / "shapes.txt").read_text()) == belongs


def test_two_environments_beside_it_are_not_guessed_between(gfxvet, tmp_path, comfyui):
    for name in ["one", "two"]:
        Venv(tmp_path / name).torch("cpu")
    assert "torch-cpu-only" not in causes(gfxvet.json("doctor", "--no-exec", "ComfyUI"))


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("main.py --cpu", 0),
        ("x.py --device=cpu", 0),
        ("x.py --device CPU", 0),
        ("launch.py --use-cpu all", 0),
        ("--list-devices", 0),
        ("-m m.gguf -ngl 0", 0),
        ("main.py --help", 0),
        ("--version", 0),
        ("main.py --cpu-vae", 2),
        ("launch.py --use-cpu interrogate", 2),
        ("-m m.gguf -ngl 99", 2),
        ("x.py -h 512", 2),
    ],
)
def test_saying_cpu_once_is_enough(gfxvet, tmp_path, arguments, status):
    python = Venv(tmp_path / "venv").torch("cpu").python
    root = Machine(tmp_path / "root").root
    result = gfxvet("run", "--sysroot", root, "--", python, *arguments.split(), status=status)
    assert (result.stderr == "") == (status == 0)


@pytest.mark.parametrize("flavor", ["cpu", "cuda", "rocm"])
def test_without_an_amd_gpu_that_leads(gfxvet, tmp_path, flavor):
    python = Venv(tmp_path / "venv").torch(flavor).python
    here = ["--sysroot", Machine(tmp_path / "root").other_display(0x8086, 0x46A6).root]
    assert causes(gfxvet.json("doctor", python, *here))[0] == "no-amd-gpu"
    assert causes(gfxvet.json("run", "--dry-run", *here, "--", python))[0] == "no-amd-gpu"


@pytest.mark.parametrize(
    "message",
    [
        "AssertionError: Torch not compiled with CUDA enabled",
        "RuntimeError: Found no NVIDIA driver on your system.",
    ],
)
def test_without_an_amd_gpu_that_leads_a_failure_too(gfxvet, tmp_path, message):
    here = ["--sysroot", Machine(tmp_path / "root").other_display(0x8086, 0x46A6).root]
    assert causes(gfxvet.json("explain", "--here", *here, "-", stdin=message))[0] == "no-amd-gpu"
    told = gfxvet("run", *here, "--", "sh", "-c", f"echo '{message}'; exit 1", status=1).stderr
    assert "[no-amd-gpu]" in told and "device-all" not in told


# collect has something to say as soon as MIOpen is turned off.
STREAMS = """
import os, time
os.write(1, b"torch.backends.cudnn.enabled = False\\n")
for word in b"Once upon a time there was a GPU".split():
    os.write(1, word + b" ")
    time.sleep(0.1)
os.write(1, b"\\n")
"""


@pytest.mark.parametrize("through", ["", "| cat"])
def test_a_status_line_waits_for_the_end_of_streamed_text(gfxvet, tmp_path, through):
    line = f'{gfxvet.path} collect -o out --allow-cpu -- {sys.executable} -uc "$0" {through}'
    with Terminal(["sh", "-c", line, STREAMS], gfxvet.environment(), tmp_path) as terminal:
        terminal.finish()
    assert b"Once upon a time there was a GPU " in terminal.output
    assert b"MIOpen has logged nothing" in terminal.output


@pytest.mark.parametrize("command", [["bash", "app/start.sh"], ["nice", "app/venv/bin/python"]])
def test_a_profile_that_an_earlier_release_kept_for_a_script_applies(gfxvet, tmp_path, command):
    """That release took the active environment for the APP of such a command."""
    Venv(tmp_path / "app/venv").bundled_rocm()
    write(tmp_path / "app/start.sh", "true\n")
    gfxvet.env["VIRTUAL_ENV"] = Venv(tmp_path / "active").bundled_rocm().root
    gfxvet("bench", "--allow-cpu", "--runs", "1", "--keep", "--", "sh", "-c", "true", status=0)
    (profile,) = (gfxvet.home / ".local/state/gfxvet/profiles").iterdir()
    exact = profile.read_text().replace("settings: ", "settings: fast-find")
    for text, applies in [(exact.replace("scope: app\n", ""), True), (exact, False)]:
        profile.write_text(text)
        plan = gfxvet("run", "--dry-run", "--allow-cpu", "--", *command, status=0).stdout
        assert ("MIOPEN_FIND_MODE" in plan) == applies


def test_powershells_own_word_is_refused_in_its_launcher(gfxvet, tmp_path):
    result = gfxvet("env", "--launcher", "start.ps1", "--", "echo", "--%", "a", status=2)
    assert "--%" in result.stderr and not (tmp_path / "start.ps1").exists()


def test_the_next_run_clears_what_a_killed_one_left(gfxvet, tmp_path):
    scratch = tmp_path / "tmp"
    scratch.mkdir()
    env = gfxvet.environment({"TMPDIR": scratch})

    def started():
        argv = [gfxvet.path, "bench", "--allow-cpu", "--", "sh", "-c", "echo >ready; exec cat go"]
        process = subprocess.Popen(argv, env=env, cwd=tmp_path, stderr=subprocess.DEVNULL)
        (tmp_path / "ready").read_text()
        return process

    os.mkfifo(tmp_path / "ready")
    os.mkfifo(tmp_path / "go")
    with started() as alive, started() as killed:
        try:
            killed.kill()
            killed.wait()
            (left,) = scratch.glob(f"gfxvet-{killed.pid}-*")
            tag = left.name.removeprefix("gfxvet-")
            draft = write(tmp_path / f"page.html.{tag}.tmp")
            others = [
                write(scratch / f"gfxvet-saved-{tag}/shapes.txt"),
                write(scratch / f"gfxvet-{tag[:-8]}00000000/of-another-container"),
                write(tmp_path / "mine.1-2.tmp"),
                *scratch.glob(f"gfxvet-{alive.pid}-*"),
            ]
            bench = ["bench", "--allow-cpu", "--runs", "1", "--html", "page.html", "--", "true"]
            gfxvet(*bench, env={"TMPDIR": scratch}, status=0)
            assert not left.exists() and not draft.exists()
            assert [each.exists() for each in others] == [True] * 4
        finally:
            alive.kill()
            os.close(os.open(tmp_path / "go", os.O_RDWR))


def test_behind_our_launcher_the_advice_is_for_the_venv_and_not_its_base(gfxvet, tmp_path):
    base = Venv(tmp_path / "base").bundled_rocm()
    traceback = (
        f'File "{base.site}/torch/a.py"\nRuntimeError: operator torchvision::nms does not exist'
    )
    python = f"#!/bin/sh\necho '{traceback}' >&2\nexit 1\n"
    venv = Venv(tmp_path / "venv", base, inherit=True, python=python)
    root = Machine(tmp_path / "root").add(RX_6800).root
    gfxvet("env", "venv", "--sysroot", root, "--launcher", "start.sh", "--", "python", "a.py")
    advice = gfxvet("run", "--sysroot", root, "--", "./start.sh", status=1).stderr
    assert f"{venv.python} -m pip" in advice
    assert str(base.python) not in advice
