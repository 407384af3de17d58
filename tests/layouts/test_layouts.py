"""recfn_add_layouts and recfn-layouts, on a program that prints the addresses of its parts."""

import os
import shlex
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROJECT = Path(__file__).with_name("project")
TOOL = ROOT / "cmake/link_layouts.sh"
CMAKE = os.environ.get("CMAKE", "cmake")
ALL_OFFSETS = {0, 16, 32, 48}

Addresses = dict[str, int]


def addresses_in(program: Path) -> Addresses:
    output = subprocess.check_output([program], text=True)
    return {name: int(address) for name, address in map(str.split, output.splitlines())}


def layouts_of(program: Path) -> list[Addresses]:
    return [addresses_in(each) for each in sorted(Path(f"{program}.layouts").iterdir())]


def files_under(folder: Path, pattern: str) -> dict[Path, int]:
    return {path: path.stat().st_mtime_ns for path in folder.rglob(pattern)}


class Case(unittest.TestCase):
    def setUp(self) -> None:
        scratch = tempfile.TemporaryDirectory(prefix="recfn layouts (test) ")
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def need(self, program: str) -> None:
        if not shutil.which(program):
            self.assertNotEqual(os.environ.get("RECFN_NO_SKIP"), "1", f"{program} is missing")
            self.skipTest(f"{program} is not installed")

    def run_here(self, *command: str | Path, fails: bool = False) -> str:
        environment = {key: value for key, value in os.environ.items() if "FLAGS" not in key}
        done = subprocess.run(
            command, cwd=self.folder, env=environment, text=True, capture_output=True, check=False
        )
        self.assertEqual(done.returncode != 0, fails, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def assert_moves(self, name: str, layouts: list[Addresses]) -> None:
        addresses = [layout[name] for layout in layouts]
        self.assertEqual({each % 64 for each in addresses}, ALL_OFFSETS, name)
        self.assertGreater(len({each % 4096 // 64 for each in addresses}), len(layouts) // 2, name)


class WithCMake(Case):
    def configure(self, *options: str, fails: bool = False) -> str:
        source = f"-DRECFN_SOURCE={ROOT}"
        return self.run_here(CMAKE, "-S", PROJECT, "-B", ".", source, *options, fails=fails)

    def build(self, *targets: str) -> None:
        self.run_here(CMAKE, "--build", ".", "--target", *targets)

    def check_project(self, *options: str) -> None:
        messages = self.configure("-DCMAKE_BUILD_TYPE=Release", *options)
        self.assertIn("the layouts of linked do not move the shared library shared", messages)
        self.build("all")
        self.assertIn(b".text.in_archived", (self.folder / "libarchived.a").read_bytes())
        self.assertEqual(files_under(self.folder, "*.layouts"), {})
        objects = files_under(self.folder, "*.o")
        self.build("alone_layouts", "linked_layouts")
        self.assertEqual(files_under(self.folder, "*.o"), objects)

        alone = layouts_of(self.folder / "alone")
        self.assertEqual(len(alone), 8)
        self.assert_moves("first", alone)
        self.assert_moves("second", alone)
        self.assertEqual({each["first"] < each["second"] for each in alone}, {False, True})
        self.assertEqual(len({each["variable"] % 4096 for each in alone}), 8)

        linked = layouts_of(self.folder / "programs/renamed")
        self.assert_moves("in_archived", linked)
        self.assert_moves("in_objects", linked)
        self.assertEqual({each["in_archived"] < each["first"] for each in linked}, {False, True})

    def test_code_moves_with_gnu_ld_and_make(self) -> None:
        self.need("make")
        self.check_project("-GUnix Makefiles", "-DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=bfd")

    def test_code_moves_with_lld_and_response_files(self) -> None:
        self.need("ld.lld")
        response_files = "-DCMAKE_NINJA_FORCE_RESPONSE_FILE=ON"
        self.check_project("-GNinja", response_files, "-DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld")

    def test_layouts_are_linked_again_only_when_they_are_out_of_date(self) -> None:
        def linked() -> dict[Path, int]:
            self.build("alone_layouts")
            return files_under(self.folder / "alone.layouts", "*")

        self.configure("-GNinja", "-DCOUNT=3")
        before = linked()
        self.assertEqual(linked(), before)
        self.configure("-DCMAKE_C_FLAGS=-O2")
        self.assertEqual(linked().items() & before.items(), set())
        self.configure("-DCOUNT=2")
        self.assertEqual(sorted(path.name for path in linked()), ["alone-1", "alone-2"])
        self.build("clean")
        self.assertEqual(files_under(self.folder, "*.layouts*"), {})

    def test_a_bad_count_stops_the_configuration(self) -> None:
        self.assertIn("COUNT takes 2 to 999", self.configure("-GNinja", "-DCOUNT=1", fails=True))


class WithoutCMake(Case):
    def link(self, name: str, *flags: str) -> list[Addresses]:
        self.run_here("cc", "-O2", *flags, "-c", PROJECT / "main.c")
        self.run_here(TOOL, "--count", "4", "cc", *flags, "main.o", "-o", name)
        return layouts_of(self.folder / name)

    def test_the_commands_in_the_manual_work(self) -> None:
        page = (ROOT / "docs/layouts.md").read_text()
        commands = page.split("## Without CMake")[1].split("```sh\n")[1].split("```")[0]
        shutil.copy(PROJECT / "main.c", self.folder / "bench.cpp")
        (self.folder / "codec.cpp").write_text("int decode() { return 0; }\n")
        # The program has a main of its own, so empty archives do for the benchmark library.
        for library in "benchmark", "benchmark_main":
            self.run_here("ar", "rc", f"lib{library}.a")
        (self.folder / "recfn-layouts").symlink_to(TOOL)
        here = shlex.quote(str(self.folder))
        self.run_here("bash", "-ec", f"export PATH={here}:$PATH LIBRARY_PATH=.\n{commands}")
        layouts = layouts_of(self.folder / "bench")
        self.assertEqual(len(layouts), 32)
        self.assert_moves("first", layouts)

    def test_one_file_moves_without_function_sections(self) -> None:
        self.assert_moves("second", self.link("plain"))

    def test_code_moves_in_a_static_program_and_under_link_time_optimisation(self) -> None:
        self.assert_moves("second", self.link("static", "-static", "-Wl,--gc-sections"))
        self.assert_moves("second", self.link("optimised", "-flto", "-ffunction-sections"))

    def test_a_function_is_aligned_alike_in_two_builds(self) -> None:
        old = self.link("old", "-ffunction-sections")
        new = self.link("new", "-ffunction-sections", "-DWITH_MORE_CODE")
        for name in "first", "second":
            self.assertEqual([each[name] % 64 for each in old], [each[name] % 64 for each in new])

    def test_a_failed_link_names_the_cause_and_keeps_the_older_layouts(self) -> None:
        self.need("ld.gold")
        self.link("bench")
        before = files_under(self.folder, "bench.layouts*")
        output = self.run_here(TOOL, "cc", "-fuse-ld=gold", "main.o", "-o", "bench", fails=True)
        self.assertIn("it takes GNU ld or lld", output)
        self.assertEqual(files_under(self.folder, "bench.layouts*"), before)

    def test_mistakes_are_named(self) -> None:
        self.assertIn("with -o", self.run_here(TOOL, "cc", "main.o", fails=True))
        self.assertIn("not 'many'", self.run_here(TOOL, "--count", "many", fails=True))
        self.assertIn("is missing", self.run_here(TOOL, "--replay", "bench", fails=True))


if __name__ == "__main__":
    unittest.main()
