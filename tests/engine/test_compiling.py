import platform

import pytest
import torch

from ccrl_zoo.config import Switch
from ccrl_zoo.engine import compiling
from support import experience_and_gradient, save_tiny, stepper_for, tiny_model, tiny_overrides, zoo

CPU, SMOLLM = torch.device("cpu"), 134_515_008


def test_compiled_layers_give_the_same_answers_and_gradient(tmp_path):
    if not compiling.decide(Switch.always, CPU, 1, 1):
        pytest.skip("no C++ compiler")
    folder = save_tiny(tmp_path, tiny_model())
    (eager, eager_gradient), (compiled, gradient) = (
        experience_and_gradient(stepper_for(folder, "ppo", model={"compile": choice})) for choice in ("never", "always")
    )
    assert torch._dynamo.utils.counters["stats"]["unique_graphs"] > 2
    assert compiled.trained == eager.trained
    torch.testing.assert_close(compiled.rollout.old.logp, eager.rollout.old.logp, atol=2e-5, rtol=0)
    torch.testing.assert_close(gradient, eager_gradient, atol=1e-4, rtol=1e-3)


def test_a_short_run_is_not_compiled():
    assert not compiling.decide(Switch.auto, CPU, SMOLLM, 5 * 32 * 128)


def test_without_a_compiler_it_says_so_and_trains(tiny, tmp_path):
    nowhere = {"CXX": str(tmp_path / "no-compiler"), "TORCHINDUCTOR_CACHE_DIR": str(tmp_path / "cache")}
    result = zoo(*tiny_overrides(tiny), "model.compile=always", "run_dir=run", cwd=tmp_path, env=nowhere)
    assert result.returncode == 0, result.stderr
    assert "Layers run uncompiled" in result.stderr
    assert "compiled: false" in (tmp_path / "run" / "config.yaml").read_text()


@pytest.mark.skipif(platform.machine() != "x86_64", reason="imitates an older x86 CPU")
def test_a_cpu_without_bf16_gets_fp32(tiny, tmp_path):
    older = {"ONEDNN_MAX_CPU_ISA": "AVX2", "ATEN_CPU_CAPABILITY": "avx2"}
    result = zoo(*tiny_overrides(tiny), "run_dir=run", cwd=tmp_path, env=older)
    assert result.returncode == 0, result.stderr
    assert "precision: float32" in (tmp_path / "run" / "config.yaml").read_text()
