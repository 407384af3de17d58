"""The Conan 2 recipe. `conan create .` packages this checkout."""

import re
from pathlib import Path

from conan import ConanFile
from conan.errors import ConanInvalidConfiguration
from conan.tools.build import check_min_cppstd
from conan.tools.cmake import CMake, CMakeDeps, CMakeToolchain, cmake_layout
from conan.tools.files import rmdir


class Recfn(ConanFile):
    name = "recfn"
    description = "Guards for hot C++ code, observers for them, and a benchmark timer"
    license = "MIT"
    topics = ("instrumentation", "profiling", "tracing", "benchmark")
    package_type = "library"
    settings = ("os", "arch", "compiler", "build_type")
    options = {"shared": [True, False]}  # noqa: RUF012
    # A process needs one registry, however many plugins link recfn.
    default_options = {"shared": True}  # noqa: RUF012
    exports_sources = ("CMakeLists.txt", "LICENSE", "cmake/*", "include/*", "src/*")

    def set_version(self) -> None:
        header = Path(self.recipe_folder, "include/recfn/version.hpp").read_text()
        self.version = ".".join(re.findall(r"#define RECFN_VERSION_\w+ (\d+)", header))

    def requirements(self) -> None:
        self.requires("zlib/[>=1.2.11 <2]")
        # These are compiled in, and no public header includes them.
        self.requires("fmt/[>=9]", visible=False, options={"header_only": True})
        self.requires("nlohmann_json/[>=3.9 <4]", visible=False)
        self.requires("rapidjson/1.1.0", visible=False)
        self.requires("cli11/[>=2.1 <3]", visible=False)

    def validate(self) -> None:
        if self.settings.os != "Linux":
            raise ConanInvalidConfiguration("this recipe is for Linux; elsewhere, use CMake")
        if self.settings.compiler.get_safe("cppstd"):
            check_min_cppstd(self, 17)

    def layout(self) -> None:
        cmake_layout(self)

    def generate(self) -> None:
        dependencies = CMakeDeps(self)
        dependencies.set_property("fmt", "cmake_config_version_compat", "AnyNewerVersion")
        dependencies.generate()
        toolchain = CMakeToolchain(self)
        toolchain.cache_variables["FETCHCONTENT_FULLY_DISCONNECTED"] = True
        for part in ("TESTS", "BENCH", "EXAMPLES"):
            toolchain.cache_variables[f"RECFN_BUILD_{part}"] = False
        toolchain.generate()

    def build(self) -> None:
        cmake = CMake(self)
        cmake.configure()
        cmake.build()

    def package(self) -> None:
        CMake(self).install()
        package = Path(self.package_folder)
        (package / "share/licenses").rename(package / "licenses")
        # Conan writes these for its users, from package_info().
        rmdir(self, package / "lib/pkgconfig")

    def package_info(self) -> None:
        # CMake gets recfn's own package, which also has its functions.
        self.cpp_info.set_property("cmake_find_mode", "none")
        self.cpp_info.set_property("pkg_config_name", "none")
        for name, library in (("recfn", "recfn"), ("timer", "recfn-timer")):
            component = self.cpp_info.components[name]
            component.libs = [library]
            component.system_libs = ["pthread", "m"]
            component.set_property("pkg_config_name", library)

        main = self.cpp_info.components["recfn"]
        main.builddirs = ["lib/cmake/recfn"]
        # It is not among them if the profile takes it from the system.
        has_zlib = "zlib" in self.dependencies.host
        if has_zlib:
            main.requires = ["zlib::zlib"]
        if not self.options.shared:
            main.system_libs += ["dl"] if has_zlib else ["dl", "z"]
            main.sharedlinkflags = ["-Wl,-z,nodelete"]

        disabled = self.cpp_info.components["disabled"]
        disabled.defines = ["RECFN_DISABLE"]
        disabled.libdirs = []
