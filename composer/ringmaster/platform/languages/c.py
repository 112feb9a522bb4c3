from ringmaster.platform.languages.language import BuildRules, Language

RING_MAKEFILE = "src/ringmaster/sdk/enclave.mk"
POSIX_MAKEFILE = "posix/posix/program.mk"
_MATHS = dict.fromkeys(("complex.h", "fenv.h", "math.h", "tgmath.h"), "libm")

C = Language(
    name="C",
    rules={
        "ring": BuildRules(RING_MAKEFILE, on_demand=_MATHS),
        "posix": BuildRules(POSIX_MAKEFILE),
    },
    compiled=(".c", ".S"),
    included=(".h", ".inc", ".inl", ".def"),
)
