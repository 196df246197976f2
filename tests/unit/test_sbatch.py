"""What `render --backend slurm` prints. tests/e2e/test_slurm.py runs it."""

import subprocess

import pytest

from testbed.benchmarks import resource


@pytest.fixture
def script(cli, file):
    def render(*flags, **spec):
        return cli(
            "render", "-f", file(resource("p5", {"machine": "p5.48xlarge"} | spec)), "--backend", "slurm", *flags
        )

    return render


@pytest.mark.parametrize(
    ("container", "image", "word"),
    [
        ("pyxis", "nvcr.io/nvidia/pytorch:25.01", "'--container-image=nvcr.io#nvidia/pytorch:25.01'"),
        ("pyxis", "/shared/a.b/tests.sqsh", "--container-image=/shared/a.b/tests.sqsh"),
        ("pyxis", "my/$(reboot)", "'--container-image=my/$(reboot)'"),
        ("apptainer", "my/image:1", 'apptainer exec --nv --bind "$state" docker://my/image:1'),
    ],
)
def test_an_image_is_named_as_its_runtime_wants(script, container, image, word):
    text = script("--container", container, image=image).out
    assert word in text
    assert subprocess.run(["sh", "-n"], input=text, text=True, check=False).returncode == 0


def test_the_directives_come_before_any_command(script):
    lines = script(nodes=4).out.splitlines()
    head = lines[1 : next(at for at, line in enumerate(lines) if not line.startswith("#"))]
    assert {"#SBATCH --nodes=4", "#SBATCH --ntasks-per-node=8", "#SBATCH --gpus-per-node=8"} <= set(head)


@pytest.mark.parametrize(
    ("spec", "said"),
    [({"image": "mine"}, "--container"), ({"placement": {"nodeNames": ["a\n#SBATCH --uid=0", "b"]}}, "plain names")],
)
def test_what_a_script_cannot_do_is_refused(script, spec, said):
    ran = script(**spec)
    assert (ran.code, said in ran.err) == (2, True)
