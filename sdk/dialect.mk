# The C that enclaves are written in, whichever release of GCC compiles them. Their own flags follow.
GCC_MAJOR := $(firstword $(subst ., ,$(shell $(CC) -dumpversion)))
since_gcc = $(shell [ "$(GCC_MAJOR)" -ge $(1) ] && echo $(2))

# GCC 14 made errors of some warnings, and in GCC 15 `= {0}` no longer clears all of a union.
DIALECT := -std=gnu17 $(call since_gcc,14,-fpermissive) \
	$(call since_gcc,15,-fzero-init-padding-bits=unions) -Werror=implicit-function-declaration
