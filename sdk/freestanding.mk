# How everything in the secure world is compiled: no Linux headers, no host C library.
SDK := $(patsubst %/,%,$(dir $(lastword $(MAKEFILE_LIST))))

CFLAGS ?= -O2 -g
OBJCOPY ?= objcopy

WARNINGS := -std=gnu11 -Wall -Wextra -Wshadow -Wconversion -Wmissing-prototypes -Werror

include $(SDK)/probes.mk

COMPILERS_HEADERS := $(shell $(CC) -print-file-name=include)
SECURE_WORLD := -nostdinc -I$(SDK)/../abi -fno-pie -fno-stack-protector -mno-outline-atomics \
	-fno-asynchronous-unwind-tables -ffunction-sections -fdata-sections $(STACK_PROBES)
# _LIBC_LIMITS_H_ keeps the compiler's <limits.h> from looking for a C library's.
FREESTANDING := -ffreestanding -isystem $(COMPILERS_HEADERS) -D_LIBC_LIMITS_H_ \
	-I$(SDK)/libc/include $(SECURE_WORLD)
FREESTANDING_LINK := -nostdlib -static -no-pie \
	-Wl,--gc-sections,--build-id=none,-z,max-page-size=4096,-z,noexecstack

.DELETE_ON_ERROR:
