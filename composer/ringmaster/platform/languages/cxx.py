from ringmaster.platform.languages.c import POSIX_MAKEFILE, RING_MAKEFILE
from ringmaster.platform.languages.language import BuildRules, Language

CXX = Language(
    name="C++",
    rules={
        "ring": BuildRules(RING_MAKEFILE, ("libm", "libcxx-headers")),
        "posix": BuildRules(POSIX_MAKEFILE, ("libcxx-headers", "libcxx")),
    },
    compiled=(".cpp", ".cc", ".cxx"),
    included=(".hpp", ".hh", ".hxx", ".ipp", ".tpp", ".tcc"),
)
