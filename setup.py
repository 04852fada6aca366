"""Build the native engine. Everything else is configured in pyproject.toml."""

from glob import glob

from Cython.Build import cythonize
from setuptools import Extension, setup

NATIVE = "src/snsfilter/_native"

extensions = [
    Extension(
        f"snsfilter._native.{name}",
        [f"{NATIVE}/{name}.pyx"],
        include_dirs=[NATIVE],
        depends=glob(f"{NATIVE}/*.h"),
    )
    for name in ("engine", "records", "counting", "forms", "ids", "quoting")
]

setup(
    options={"build_ext": {"parallel": True}},
    ext_modules=cythonize(
        extensions,
        build_dir="build",
        include_path=["src"],
        compiler_directives={
            "language_level": 3,
            "binding": False,
            "boundscheck": False,
            "cdivision": True,
            "wraparound": False,
        },
    ),
)
