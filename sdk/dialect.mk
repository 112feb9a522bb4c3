# The C and C++ that enclaves are written in, whichever release of GCC compiles them. Their own
# flags follow.
GCC_MAJOR := $(firstword $(subst ., ,$(shell $(CC) -dumpversion)))
since_gcc = $(shell [ "$(GCC_MAJOR)" -ge $(1) ] && echo $(2))

# In GCC 15 `= {0}` no longer clears all of a union.
# Calls that end alike are not merged, so that each abort, assert and throw keeps its own line.
EITHER_DIALECT := $(call since_gcc,15,-fzero-init-padding-bits=unions) -fno-crossjumping \
	-fno-tree-tail-merge

# GCC 14 made errors of some warnings.
DIALECT := -std=gnu17 $(call since_gcc,14,-fpermissive) $(EITHER_DIALECT) \
	-Werror=implicit-function-declaration
# A program is linked whole, so GCC's notes on its older releases' calling rules don't concern it.
# The other warning is a false one, which libc++'s strings set off.
CXX_DIALECT := -std=gnu++17 $(EITHER_DIALECT) -Wno-psabi -Wno-alloc-size-larger-than
