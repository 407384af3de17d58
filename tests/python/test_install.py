"""Each way to install the package gives one that works outside the checkout.

pip works offline here, with the build tools of the running environment.
"""

import importlib.util
import os
import shutil
import subprocess
import sys
import zipfile

import pytest

import recfn

pytestmark = pytest.mark.install

USE = """
import importlib.metadata, os, pathlib, recfn

package = pathlib.Path(recfn.__file__).parent
assert package.parent == pathlib.Path(os.environ["PYTHONPATH"])
assert importlib.metadata.version("recfn") == recfn.__version__
assert (package / "py.typed").exists() and (package / "_core.pyi").exists()
assert pathlib.Path(recfn.get_include(), "recfn", "record_function.hpp").exists()
assert pathlib.Path(recfn.get_cmake_dir(), "recfn-config.cmake").exists()

loaded = {line.split()[-1] for line in open("/proc/self/maps") if "librecfn" in line}
assert len(loaded) == 2 and all(path.startswith(str(package)) for path in loaded)

with recfn.profile() as prof, recfn.record_function("installed"):
    recfn.Timer(int).timeit(1)
assert prof.key_averages()[0].key == "installed"
"""

USE_WITH_TORCH = """
import recfn, torch

with recfn.profile(torch_ops=True) as prof:
    torch.empty(1)
assert prof.key_averages()[0].key == "aten::empty"
"""


class Workshop:
    """A copy of the sources in a repository of its own, and the tools to build from it."""

    def __init__(self, root, folder):
        self.folder = folder
        self.source = folder / "source"
        self.source.mkdir()
        for name in ("cmake", "docs", "include", "src"):
            shutil.copytree(root / name, self.source / name)
        for name in (".gitignore", "CMakeLists.txt", "LICENSE", "pyproject.toml"):
            shutil.copy(root / name, self.source)

        self.environment = {k: v for k, v in os.environ.items() if k != "PYTHONPATH"}
        self.environment |= {
            "TMPDIR": str(folder),
            "SKBUILD_BUILD_DIR": "build/wheel",
            # What is tested is the packaging, and three optimised builds would take minutes.
            # A guard's __FILE__ would differ between the routes, and miss the compiler's cache.
            "SKBUILD_CMAKE_DEFINE": "CMAKE_CXX_FLAGS_RELEASE=-O0 -w -D__FILE__=__FILE_NAME__",
        }
        if shutil.which("ccache"):
            # Each route unpacks the sources somewhere else; relative paths make them look alike.
            self.environment |= {
                "CMAKE_CXX_COMPILER_LAUNCHER": "ccache",
                "CCACHE_BASEDIR": str(folder),
            }

    def run(self, *command, cwd=None, **environment):
        cwd = cwd or self.folder
        subprocess.run(command, cwd=cwd, env=self.environment | environment, check=True)

    def pip(self, *arguments, cwd=None):
        offline = ["--no-build-isolation", "--no-deps", "--no-index", "--no-cache-dir"]
        self.run(sys.executable, "-m", "pip", *arguments, *offline, cwd=cwd)

    def install_and_use(self, what, site, cwd=None):
        self.pip("install", "--target", site, what, cwd=cwd)
        shutil.rmtree(self.source / "build", ignore_errors=True)
        self.run(sys.executable, "-c", USE, PYTHONPATH=str(site))
        self.run(site / "bin" / "recfn", "--version")


@pytest.fixture(scope="module")
def workshop(root, tmp_path_factory):
    return Workshop(root, tmp_path_factory.mktemp("install"))


def test_from_a_checkout(workshop, tmp_path):
    workshop.install_and_use(".", tmp_path, cwd=workshop.source)
    if importlib.util.find_spec("torch"):
        places = {"PYTHONPATH": str(tmp_path), "RECFN_CACHE": str(tmp_path / "cache")}
        workshop.run(sys.executable, "-c", USE_WITH_TORCH, **places)


def test_from_a_git_url(workshop, tmp_path):
    git = ["git", "-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "Test"]):
        workshop.run(*git, *arguments, cwd=workshop.source)
    workshop.install_and_use(f"git+{workshop.source.as_uri()}", tmp_path)


def test_from_an_sdist_by_way_of_a_wheel_that_an_extension_can_link(workshop, root, tmp_path):
    dist, site, built = tmp_path / "dist", tmp_path / "site", tmp_path / "primes"
    workshop.run(sys.executable, "-m", "build", "--sdist", "-n", "-x", "-o", dist, workshop.source)
    workshop.pip("wheel", "--wheel-dir", dist, dist / f"recfn-{recfn.__version__}.tar.gz")
    [wheel] = dist.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        sources = [name for name in archive.namelist() if name.endswith((".cpp", ".a", ".pyc"))]
    # The target recfn::benchmark_main is that file.
    assert sources == ["recfn/share/recfn/benchmark_main.cpp"]
    workshop.install_and_use(wheel, site)

    example = root / "examples" / "python" / "extension"
    interpreter = f"-DPython_EXECUTABLE={sys.executable}"
    workshop.run("cmake", "-S", example, "-B", built, interpreter, PYTHONPATH=str(site))
    workshop.run("cmake", "--build", built)
    workshop.run(sys.executable, example / "one_timeline.py", PYTHONPATH=f"{site}:{built}")
    assert "count_primes" in (workshop.folder / "one_timeline.json").read_text()
