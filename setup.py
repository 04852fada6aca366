"""Build the native engine. Everything else is configured in pyproject.toml."""

from glob import glob

from Cython.Build import cythonize
from setuptools import Extension, setup

NATIVE = "src/snsfilter/_native"

engine = Extension(
    "snsfilter._native.engine",
    [f"{NATIVE}/engine.pyx"],
    include_dirs=[NATIVE],
    depends=glob(f"{NATIVE}/*.h"),
)
records = Extension(
    "snsfilter._native.records",
    [f"{NATIVE}/records.pyx"],
    include_dirs=[NATIVE],
    depends=glob(f"{NATIVE}/*.h"),
)
forms = Extension("snsfilter._native.forms", [f"{NATIVE}/forms.pyx"])

setup(
    ext_modules=cythonize(
        [engine, records, forms],
        build_dir="build",
        include_path=["src"],
        compiler_directives={
            "language_level": 3,
            "binding": False,
            "boundscheck": False,
            "cdivision": True,
            "wraparound": False,
        },
    )
)
