"""python setup.py build_ext --inplace"""

from Cython.Build import cythonize
from setuptools import Extension, setup

import facsfast

coder = Extension(
    "coder",
    ["coder.pyx"],
    include_dirs=[facsfast.get_include()],
    libraries=["facsfast"],
    library_dirs=[facsfast.get_library_dir()],
    runtime_library_dirs=[facsfast.get_library_dir()],
)
setup(ext_modules=cythonize([coder]))
