"""inspect MODEL: sizes, the verdict, the advice and refusals."""

import json
import re
import shutil
import struct

import pytest
from support import ROOT
from support.models import language_model, string, tensor_bytes, write_gguf, write_safetensors

GIB = 2**30


def inspect(gfxvet, path, *options, gpu="RX 9070 XT", status=None):
    return gfxvet.json("inspect", path, "--gpu", gpu, *options, status=status)


def test_a_model_that_fits(gfxvet, tmp_path):
    settings, tensors = language_model()
    report = inspect(
        gfxvet, write_gguf(tmp_path / "blob", settings, tensors), "--context", "8k", status=0
    )
    model = report["model"]
    assert model["weights_bytes"] == sum(tensor_bytes(*tensor) for tensor in tensors.values())
    assert model["cache_bytes"] == GIB
    assert model["weights_bytes"] + GIB <= model["needed_bytes"] < model["weights_bytes"] + 2 * GIB
    assert (model["available_bytes"], model["fits"], report["findings"]) == (16 * GIB, True, [])
    for more, fits in (0, True), (256, False):
        longer = inspect(gfxvet, "blob", "--context", model["longest_context"] + more)
        assert longer["model"]["fits"] is fits


@pytest.mark.parametrize(
    ("gpu", "published"),
    [
        ("7900xtx", 167),
        ("RX 7900 XT", 116),
        ("9070 XT", 101),
        ("9070 XT", 137),
        ("Strix Halo", 50.6),
        ("W7900", 121),
        ("MI210", 125),
        ("MI300X", 233),
    ],
)
def test_the_range_holds_published_speeds_of_llama_2(gfxvet, tmp_path, gpu, published):
    model = language_model(kv_heads=32, hidden=11008, vocabulary=32000)
    report = inspect(gfxvet, write_gguf(tmp_path / "m.gguf", *model), "--context", 128, gpu=gpu)
    low, high = report["model"]["tokens_per_second"]
    assert low < published < high


def test_each_advised_change_is_enough(gfxvet, tmp_path):
    path = write_gguf(tmp_path / "m.gguf", *language_model(kind="Q8_0"))
    (finding,) = inspect(gfxvet, path, "--context", 65536, status=1)["findings"]
    assert finding["cause"] == "model-too-large"
    context = re.search(r"-c (\d+)", finding["fix"])[1]
    assert inspect(gfxvet, path, "--context", context, status=0)["model"]["fits"]
    assert all(words in finding["fix"] for words in ("-ctk q8_0", "Q6_K", "-ngl 3"))


def test_experts_are_read_only_when_used_and_move_to_the_cpu_first(gfxvet, tmp_path):
    path = write_gguf(tmp_path / "m.gguf", *language_model(experts=8, vocabulary=32000))
    whole = inspect(gfxvet, path, gpu="R9700", status=0)["model"]
    assert whole["tokens_per_second"][0] > 640e9 / whole["weights_bytes"]
    report = inspect(gfxvet, path, status=1)
    assert "--n-cpu-moe 13" in report["findings"][0]["fix"]
    assert report["model"]["tokens_per_second"][1] < whole["tokens_per_second"][0]


def test_two_cards_add_memory_but_not_speed(gfxvet, tmp_path):
    path = write_gguf(tmp_path / "m.gguf", *language_model())
    one, two = (inspect(gfxvet, path, *more)["model"] for more in ([], ["--gpu", "9070xt"]))
    assert two["available_bytes"] == 32 * GIB
    assert two["tokens_per_second"] == one["tokens_per_second"]


def test_what_is_unknown_is_null(gfxvet, tmp_path):
    path = write_gguf(tmp_path / "m.gguf", *language_model())
    (tmp_path / "empty").mkdir()
    model = gfxvet.json("inspect", path, "--sysroot", "empty", status=0)["model"]
    assert model["fits"] is model["available_bytes"] is model["tokens_per_second"] is None
    assert inspect(gfxvet, path, gpu="8060S")["model"]["fits"] is None
    assert inspect(gfxvet, path, gpu="8060S 96GB")["model"]["available_bytes"] == 96 * GIB
    assert inspect(gfxvet, path, gpu="12GB")["model"]["tokens_per_second"] is None
    assert "not a GPU" in gfxvet("inspect", path, "--gpu", "banana", status=2).stderr
    assert "--context takes" in gfxvet("inspect", path, "--context", "0", status=2).stderr


def test_the_gpu_of_a_capture(gfxvet, tmp_path):
    path = write_gguf(tmp_path / "m.gguf", *language_model())
    machine = ROOT / "examples/machine.txt"
    gpu = gfxvet.json("doctor", "--machine", machine)["gpus"][0]
    model = gfxvet.json("inspect", path, "--machine", machine)["model"]
    assert (model["available_bytes"], model["gpus"]) == (gpu["vram_bytes"], [gpu["name"]])


def transformers_model(folder, config):
    shards = [{"model.embed_tokens.weight": ((1000, 512), "BF16")}, {}]
    for layer in range(4):
        shards[1][f"model.layers.{layer}.self_attn.o_proj.weight"] = ((512, 512), "BF16")
    for number, tensors in enumerate(shards, 1):
        write_safetensors(folder / f"model-0000{number}-of-00002.safetensors", tensors)
    write_safetensors(folder / "consolidated.safetensors", shards[0] | shards[1])
    (folder / "config.json").write_text(json.dumps(config))
    return folder


BASE = {"num_hidden_layers": 4, "hidden_size": 512, "num_attention_heads": 8}
WINDOWED = {"sliding_window": 100, "layer_types": ["sliding_attention"] * 3 + ["full_attention"]}


@pytest.mark.parametrize(
    ("config", "values"),
    [
        (BASE | {"head_dim": None, "sliding_window": None}, 4 * 1000 * 1024),
        (BASE | {"num_key_value_heads": 2, "head_dim": 128}, 4 * 1000 * 512),
        ({"text_config": BASE | WINDOWED, "vision_config": {"hidden_size": 8}}, 1300 * 1024),
        (BASE | {"model_type": "mistral", "sliding_window": 100}, 4 * 100 * 1024),
        (BASE | {"model_type": "qwen2", "sliding_window": 100}, 4 * 1000 * 1024),
        (BASE | {"kv_lora_rank": 512, "qk_rope_head_dim": 64}, 4 * 1000 * 576),
    ],
)
def test_a_transformers_folder(gfxvet, tmp_path, config, values):
    folder = transformers_model(tmp_path / "m", config)
    for paths in [folder], sorted(folder.glob("model-*")):
        model = inspect(gfxvet, *paths, "--context", 1000, status=0)["model"]
        assert model["weights_bytes"] == 2 * (1000 * 512 + 4 * 512 * 512)
        assert model["cache_bytes"] == 2 * values


def test_a_model_in_hugging_faces_cache_or_named_by_its_config(gfxvet, tmp_path):
    repository = tmp_path / "models--acme--tiny"
    snapshot = transformers_model(repository / "snapshots/abc123", BASE)
    (repository / "refs").mkdir()
    (repository / "refs/main").write_text("abc123")
    texts = {
        gfxvet("inspect", path).stdout for path in (repository, snapshot, snapshot / "config.json")
    }
    assert len(texts) == 1 and texts.pop().startswith("acme/tiny ")


@pytest.mark.parametrize(
    ("gpu", "gib"),
    [("7.5GB", 7.5), ("780M 15,5 GiB", 15.5), ("RX 9060", 8), ("9060 XT", 16), ("7900M", 16)],
)
def test_the_memory_of_a_named_gpu(gfxvet, tmp_path, gpu, gib):
    path = write_gguf(tmp_path / "m.gguf", *language_model(layers=1))
    model = inspect(gfxvet, path, "--context", "1M", gpu=gpu)["model"]
    assert (model["available_bytes"], model["context"]) == (gib * GIB, 2**20)


def test_a_missing_shard_is_named(gfxvet, tmp_path):
    folder = transformers_model(tmp_path / "m", BASE)
    (folder / "model-00002-of-00002.safetensors").unlink()
    assert (
        "model-00002-of-00002.safetensors is missing" in gfxvet("inspect", folder, status=2).stderr
    )
    index = {"weight_map": {"a": "model-00001-of-00002.safetensors", "b": "rest.safetensors"}}
    (folder / "model.safetensors.index.json").write_text(json.dumps(index))
    assert "rest.safetensors is missing" in gfxvet("inspect", folder, status=2).stderr


def test_a_diffusers_folder_counts_each_part_once(gfxvet, tmp_path):
    for name, gib in {
        "transformer/diffusion_pytorch_model.safetensors": 12,
        "transformer/diffusion_pytorch_model.fp16.safetensors": 6,
        "text_encoder/model.fp16.safetensors": 8,
        "all-in-one.safetensors": 20,
    }.items():
        write_safetensors(tmp_path / "m" / name, {"w": ((gib, GIB // 2), "BF16")})
    (tmp_path / "m/model_index.json").write_text("{}")
    report = inspect(gfxvet, "m", status=1)
    assert (report["model"]["weights_bytes"], report["model"]["cache_bytes"]) == (20 * GIB, 0)
    assert report["model"]["tokens_per_second"] is None
    assert "enable_model_cpu_offload" in report["findings"][0]["fix"]
    assert "sequential" in inspect(gfxvet, "m", gpu="RX 6600")["findings"][0]["fix"]
    assert inspect(gfxvet, "m", gpu="7900 XTX", status=0)["model"]["fits"]


def test_a_folder_with_a_program_is_still_inspected_as_code(gfxvet, tmp_path):
    write_gguf(tmp_path / "m.gguf", *language_model(layers=1, vocabulary=32))
    assert "model" in gfxvet.json("inspect", tmp_path)
    shutil.copy(tmp_path / "m.gguf", tmp_path / "other.gguf")
    assert "several models" in gfxvet("inspect", tmp_path, status=2).stderr
    shutil.copy("/bin/true", tmp_path)
    assert "targets" in gfxvet.json("inspect", tmp_path)


def gguf(tensors, settings, rest=b""):
    return b"GGUF" + struct.pack("<IQQ", 3, tensors, settings) + rest + bytes(200)


def one_tensor(length, kind, offset=0, name="w"):
    return string(name) + struct.pack("<IQIQ", 1, length, kind, offset)


def safetensors(header, data=b""):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def tensor(shape, offsets):
    return {"w": {"dtype": "F16", "shape": shape, "data_offsets": offsets}}


BAD = [
    ("m.gguf", b"", "empty"),
    ("m.gguf", b"GGUF\3\0", "cut short"),
    ("m.gguf", b"<!DOCTYPE html><title>Sign in</title>", "web page"),
    ("m.gguf", b"version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
    ("m.gguf", b"GGUF" + struct.pack(">IQQ", 3, 0, 0), "big-endian"),
    ("m.gguf", gguf(2**63, 0), "9223372036854775808 tensors"),
    ("m.gguf", gguf(0, 1, struct.pack("<Q", 2**62)), "claims a length"),
    ("m.gguf", gguf(0, 1, string("k") + struct.pack("<IIQ", 9, 8, 2**61)), "claims a length"),
    ("m.gguf", gguf(1, 0, one_tensor(2**62, 0)), "petabyte"),
    ("m.gguf", gguf(1, 0, one_tensor(32, 0, 2**64 - 32)), "petabyte"),
    ("m.gguf", gguf(1, 0, one_tensor(4096, 0)), "download it again"),
    ("m.gguf", gguf(1, 0, one_tensor(32, 999)), "unknown type 999"),
    ("m.gguf", gguf(2, 0, one_tensor(8, 0) + one_tensor(8, 0, name="v")), "overlap"),
    ("m.gguf", gguf(0, 0), "no weights"),
    ("m.safetensors", struct.pack("<Q", 2**63) + b"{}", "header claims"),
    ("m.safetensors", safetensors(tensor([4], [0, 8]), b"1234"), "cut short"),
    ("m.safetensors", safetensors(tensor([2**62, 4], [0, 0])), "do not agree"),
    ("m.safetensors", safetensors(tensor([-4], [0, 8]), bytes(8)), "whole number"),
    ("m.safetensors", safetensors(b'{"w":' + b"[" * 100000), "nested"),
    ("m.safetensors", safetensors(b'{"w":{"dtype"'), "JSON is damaged"),
]


@pytest.mark.parametrize(("name", "content", "words"), BAD, ids=[bad[2] for bad in BAD])
def test_a_damaged_file_is_refused(gfxvet, tmp_path, name, content, words):
    (tmp_path / name).write_bytes(content)
    result = gfxvet("inspect", name, status=2)
    assert name in result.stderr and words in result.stderr and not result.stdout


@pytest.mark.parametrize("setting", ["block_count", "attention.head_count_kv"])
def test_an_absurd_setting_is_refused(gfxvet, tmp_path, setting):
    path = write_gguf(tmp_path / "m.gguf", *language_model(layers=1, extra={setting: 2**32 - 1}))
    assert setting in gfxvet("inspect", path, status=2).stderr


def test_attention_without_heads_is_refused(gfxvet, tmp_path):
    model = language_model(layers=1, extra={"attention.head_count": 0})
    path = write_gguf(tmp_path / "m.gguf", *model)
    assert "head_count is 0" in gfxvet("inspect", path, status=2).stderr
