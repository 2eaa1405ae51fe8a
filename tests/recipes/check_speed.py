"""The measuring hook and the replays on real models, on a GPU if this torch has one."""

import contextlib
import copy
import json
import os
import sys
import tempfile
import time
import types
import unittest
import weakref
from pathlib import Path
from unittest import mock

import torch
import transformers
from torch import nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import FlopCounterMode

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "recipes"))
from gfxvet_speed import jobs, replay, sample, stages, timeline, work

DEVICE = torch.device("cuda" if torch.cuda.is_available() else "cpu")


@torch.library.custom_op("check::double", mutates_args=())
def custom_double(x: torch.Tensor) -> torch.Tensor:
    return x * 2


class Denoiser(nn.Module):
    def __init__(self):
        super().__init__()
        self.down = nn.Conv2d(4, 32, 3, stride=2, padding=1)
        self.up = nn.ConvTranspose2d(32, 4, 2, stride=2)
        self.qkv = nn.Linear(32, 96)

    def forward(self, x):
        tokens = self.down(x).flatten(2).mT
        query, key, value = self.qkv(tokens).unflatten(-1, (3, 2, 16)).permute(2, 0, 3, 1, 4)
        mixed = functional.scaled_dot_product_attention(query, key, value, is_causal=True)
        mixed = torch.einsum("bhld,bhle->bhde", mixed, key).sum() + mixed
        return self.up(mixed.transpose(2, 3).reshape(1, 32, 16, 16)) + torch.rand_like(x)


class Calling(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.forward = function


def llama(attention):
    config = transformers.LlamaConfig(
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=2,
        num_attention_heads=4,
        num_key_value_heads=2,
        vocab_size=99,
        attn_implementation=attention,
    )
    return transformers.LlamaForCausalLM(config).to(DEVICE).eval()


class Hook(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(0)
        self.model = Denoiser().to(DEVICE).eval()
        self.latent = torch.randn(1, 4, 32, 32, device=DEVICE)

    def watch(self, program):
        """The program's result, and the job as gfxvet would read it."""
        with (
            tempfile.TemporaryDirectory() as folder,
            mock.patch.object(nn.Module, "__call__", nn.Module.__call__),
            mock.patch("atexit.register") as at_exit,
        ):
            stages.install(folder)
            result = program()
            next(c.args[0] for c in at_exit.call_args_list if c.args[0].__name__ == "write")()
            return result, json.loads(Path(folder, f"{os.getpid()}.json").read_text())

    def denoise(self, steps=7):
        torch.manual_seed(1)
        return torch.stack([self.model(self.latent) for _ in range(steps)])

    def test_results_are_the_same_and_flops_are_torchs_count_in_every_grad_mode(self):
        with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
            self.model(self.latent)
        for mode in (torch.no_grad, torch.inference_mode, torch.enable_grad):
            with self.subTest(mode.__name__), mode():
                result, job = self.watch(self.denoise)
                self.assertTrue(torch.equal(result, self.denoise()))
                (stage,) = job["stages"]
                self.assertEqual((stage["name"], stage["calls"], job["notes"]), ("Denoiser", 7, []))
                flops = sum(each["flops"] for each in stage["operators"])
                self.assertEqual(flops, counter.get_total_flops())
                self.assertEqual(
                    [
                        e["name"]
                        for e in stage["operators"]
                        if e["kind"] == "other" and e["name"] != sample.UNSEEN
                    ],
                    [],
                )

    def test_a_product_of_any_layout_takes_the_kernel_that_it_takes_unwatched(self):
        layer = nn.Linear(48, 40).to(DEVICE)
        x = torch.randn(2, 10, 6, 48, device=DEVICE).transpose(1, 2)

        def kernels(product, context):
            with torch.inference_mode(), torch.profiler.profile() as profile, context:
                product()
            return {each.name for each in profile.events() if each.name.endswith("mm")}

        for product in (lambda: layer(x), lambda: layer.weight.T @ x[..., :40].mT):
            watched = kernels(product, sample.Sample().watching())
            self.assertEqual(watched, kernels(product, contextlib.nullcontext()))

    def test_the_path_of_attention_is_named(self):
        for backend, path in ((SDPBackend.MATH, "math"), (SDPBackend.FLASH_ATTENTION, "fused")):
            self.model, self.latent = self.model.bfloat16(), self.latent.bfloat16()
            with torch.no_grad(), sdpa_kernel(backend):
                operators = self.watch(lambda: self.denoise(2))[1]["stages"][0]["operators"]
            self.assertEqual([e["path"] for e in operators if e["kind"] == "attention"], [path])

    def test_a_language_models_token_is_a_stage_and_its_own_attention_is_recognised(self):
        prompt = torch.arange(5, device=DEVICE)[None]
        for attention in ("eager", "sdpa"):
            model = llama(attention)

            def generate(model=model):
                return model.generate(prompt, min_new_tokens=9, max_new_tokens=9, do_sample=False)

            result, job = self.watch(generate)
            self.assertTrue(torch.equal(result, generate()))
            (stage,) = job["stages"]
            self.assertEqual((stage["subject"], stage["calls"]), ("a token", 8))
            is_written = any(each["path"] == "written" for each in stage["operators"])
            self.assertEqual(is_written, attention == "eager")

    def test_stages_are_found_below_a_prompt_among_twins_and_with_growing_inputs(self):
        twins = [copy.deepcopy(self.model.qkv) for _ in range(5)]
        tokens = torch.ones(12, 32, device=DEVICE)
        pipeline = Calling(lambda prompt: [twin(tokens) for twin in twins])
        for program, calls in (
            (lambda: pipeline("a fox"), 5),
            (lambda: [twins[0](tokens[:n]) for n in range(1, 13)], 8),
        ):
            (stage,) = self.watch(program)[1]["stages"]
            self.assertEqual((stage["name"], stage["calls"]), ("Linear", calls))

    def test_a_custom_operator_is_shown_as_uncounted(self):
        model = Calling(custom_double)
        operators = self.watch(lambda: [model(self.latent) for _ in range(3)])[1]["stages"][0][
            "operators"
        ]
        self.assertEqual(
            [operators[0][key] for key in ("name", "kind", "uncounted")], ["double", "other", True]
        )

    def test_a_fault_of_ours_changes_nothing_and_is_noted(self):
        expected = self.denoise()
        for owner, name in (
            (work, "describe"),
            (work, "is_free"),
            (sample.Sample, "finish"),
            (sample.override, "kept_whole"),
        ):
            with self.subTest(name), mock.patch.object(owner, name, side_effect=ValueError("oops")):
                result, job = self.watch(self.denoise)
            self.assertTrue(torch.equal(result, expected))
            self.assertIn("The operators of Denoiser were not timed: oops", job["notes"])
            self.assertGreater(job["stages"][0]["seconds"], 0)

    def test_the_programs_error_is_its_own_and_no_tensor_is_kept_alive(self):
        alive = []

        def forward(x, fails):
            inner = x + 1
            alive.append(weakref.ref(inner))
            inner.sum()
            del inner
            self.assertIsNone(alive[-1]())
            return x.view(7) if fails else x

        def program():
            model = Calling(forward)
            model(self.latent, False)
            self.assertRaisesRegex(RuntimeError, "invalid for input", model, self.latent, True)
            self.assertEqual(torch._C._len_torch_dispatch_stack(), 0)
            with mock.patch.object(work, "is_free", lambda op: "sum" in str(op) and 1 / 0):
                model(self.latent, False)

        self.watch(program)

    @unittest.skipIf(DEVICE.type == "cuda" or not hasattr(os, "fork"), "needs a fork")
    def test_a_forked_worker_is_measured_even_if_a_call_was_under_way(self):
        def fork(x):
            worker = os.fork()
            if worker == 0:
                try:
                    torch.set_num_threads(1)
                    self.denoise(2)
                finally:
                    os._exit(0)
            return os.waitpid(worker, 0)[0]

        folder = self.enterContext(tempfile.TemporaryDirectory())
        self.enterContext(mock.patch.object(nn.Module, "__call__", nn.Module.__call__))
        stages.install(folder)
        job = json.loads(Path(folder, f"{Calling(fork)(self.latent)}.json").read_text())
        self.assertEqual([stage["name"] for stage in job["stages"]], ["Denoiser"])

    def test_a_stage_is_timed_on_the_gpu_of_its_input_and_never_across_two(self):
        clock = self.enterContext(mock.patch.object(stages.timing, "clock", return_value=1.0))
        line = self.enterContext(mock.patch.object(sample, "Timeline"))
        second = torch.device("cuda:1")
        self.enterContext(mock.patch.multiple(torch.Tensor, is_cuda=True, device=second))
        self.enterContext(mock.patch("torch.cuda.is_current_stream_capturing", return_value=False))

        def program():
            model = Calling(torch.neg)
            model(self.latent)
            line.return_value.end = lambda: setattr(torch.Tensor, "device", torch.device("cuda:0"))
            model(self.latent)

        job = self.watch(program)[1]
        line.assert_called_once_with(second)
        self.assertEqual({call.args[0] for call in clock.call_args_list}, {second})
        self.assertEqual(job["device"], "cuda:1")
        self.assertIn("The operators of Calling were not timed: it uses several GPUs", job["notes"])

    def test_the_programs_own_dispatch_mode_sees_the_same_operators(self):
        class Listing(TorchDispatchMode):
            def __torch_dispatch__(self, operator, _types, arguments=(), options=None):
                seen.append(operator)
                return operator(*arguments, **options or {})

        def program():
            seen.clear()
            with Listing():
                self.denoise(2)
            return seen.copy()

        seen = []
        for mode in (torch.no_grad, torch.inference_mode):
            with mode(), sdpa_kernel(SDPBackend.MATH):
                watched, job = self.watch(program)
                self.assertEqual(watched, program())
            self.assertIn("math", [each["path"] for each in job["stages"][0]["operators"]])

    def test_each_heavy_operator_replays_and_a_wrong_kernel_is_caught(self):
        for mode in (torch.no_grad, torch.inference_mode):
            with mode():
                operators = self.watch(lambda: self.denoise(2))[1]["stages"][0]["operators"]
            heavy = list(filter(replay.can_replay, operators))
            self.assertEqual({each["kind"] for each in heavy}, set(work.HEAVY_KINDS))
            with mock.patch.object(replay.timing, "seconds", return_value=1), torch.no_grad():
                self.assertEqual([e["name"] for e in heavy if replay.run(e, DEVICE)["wrong"]], [])
        (call,) = (each for each in heavy if each["kind"] == "attention")
        library = sample.override.replace(sample.attention.OPERATOR, lambda q, *_, **__: q.clone())
        self.assertTrue(replay.run(call, DEVICE)["wrong"])
        library._destroy()


class SimulatedGpu:
    """One queue in simulated time. The host needs 50 us to put anything into it."""

    def __init__(self):
        self.host = self.free = 0.0
        self.device = torch.device("cpu", 0)

    def launch(self, seconds):
        self.host += 50e-6
        self.free = max(self.free, self.host) + seconds

    def synchronize(self, *_):
        self.host = max(self.host, self.free)

    def mark(self, _stream):
        self.launch(0)
        end = self.free
        return types.SimpleNamespace(
            end=end,
            query=lambda: self.host >= end,
            elapsed_time=lambda other: (other.end - end) * 1000,
        )


class Timeline(unittest.TestCase):
    def test_a_slow_host_adds_nothing_to_an_operator_and_unseen_kernels_are_found(self):
        gpu = SimulatedGpu()
        spin = mock.Mock(side_effect=lambda _, cycles: gpu.launch(cycles * 2e-9))
        clock = types.SimpleNamespace(perf_counter=lambda: gpu.host)
        self.enterContext(mock.patch.multiple(timeline, _mark=gpu.mark, _spin=spin, time=clock))
        self.enterContext(
            mock.patch.multiple(
                torch.cuda,
                current_stream=lambda *_: gpu,
                stream=contextlib.nullcontext,
                synchronize=gpu.synchronize,
            )
        )
        self.addCleanup(timeline._calibrate.cache_clear)
        timeline._calibrate.cache_clear()
        line, planned = timeline.Timeline(gpu.device), [5e-6, 20e-6, 3e-3, 5e-6] * 50
        for number, seconds in enumerate(planned):
            if number == 100:
                gpu.launch(0.01)
            line.start()
            gpu.launch(seconds)
            line.end()
        spans, unseen = line.finish()
        torch.testing.assert_close([*spans, unseen], [*planned, 0.01], atol=1e-9, rtol=0)

    def test_a_spin_never_waits_on_the_gpus_clock(self):
        with (
            mock.patch("torch.cuda._sleep") as sleep,
            torch.profiler.profile(record_shapes=True) as profile,
        ):
            timeline._spin(DEVICE, 10)
        sleep.assert_not_called()
        self.assertIn([[5120], []], [e.input_shapes for e in profile.events() if "sum" in e.name])


class EndOfJob(unittest.TestCase):
    def test_a_pause_ends_no_job_before_a_loop_or_while_weights_reach_the_gpu(self):
        self.enterContext(mock.patch("atexit.register"))
        self.enterContext(mock.patch("threading.Thread"))
        held = self.enterContext(mock.patch("torch.cuda.memory_allocated", return_value=0))
        server = jobs.Jobs(self.enterContext(tempfile.TemporaryDirectory()))
        server.device = "cuda:0"
        stage = stages.Stage("UNet", is_token=False)

        def call():
            server.enter(stage)
            self.assertFalse(server.has_ended(time.monotonic() + 999))
            server.leave()
            return time.monotonic()

        call()
        now = call()
        self.assertEqual([server.has_ended(now + pause) for pause in (30, 61)], [False, True])
        now = call()
        self.assertEqual([server.has_ended(now + pause) for pause in (-1, 3)], [False, True])
        held.return_value = 1 << 30
        self.assertEqual(
            [server.has_ended(now + pause) for pause in (3, 4, 6)], [False, False, True]
        )
        held.side_effect = RuntimeError("this allocator keeps no count")
        self.assertEqual([server.has_ended(now + pause) for pause in (7, 10)], [False, True])


if __name__ == "__main__":
    unittest.main()
