# Builds one enclave from every .c and .S file in and below a folder:
#   make -f enclave.mk SOURCE=folder NAME=name O=output
# It leaves $(O)/NAME.elf, with symbols, and $(O)/stripped/NAME.elf, for the firmware.
# `install` also takes MEMORY, the description's `memory` in bytes.
include $(dir $(lastword $(MAKEFILE_LIST)))freestanding.mk

O ?= build
READELF ?= readelf
LIBRARY ?= $(SDK)/libringmaster.a
enclavedir ?= /usr/lib/ringmaster/enclaves

# Only hosted C lets main end without a return.
MAIN_RETURNS_0 := -fhosted -fno-builtin

# Always run: the callers track changes, and make can't hold every file name that users choose.
.PHONY: all install
all:
	mkdir -p $(O)/stripped
	find $(SOURCE) -name '*.[cS]' -print0 | LC_ALL=C sort -z | xargs -0 sh -c \
		'$(CC) -Wall $(CFLAGS) $(FREESTANDING) $(MAIN_RETURNS_0) -Werror=implicit-function-declaration \
		-I$(SOURCE) -I$(SDK)/include $(FREESTANDING_LINK) -T $(SDK)/enclave.ld \
		-o $(O)/$(NAME).elf "$$@" $(LIBRARY) -lgcc' cc
	$(OBJCOPY) --strip-all $(O)/$(NAME).elf $(O)/stripped/$(NAME).elf

# The loader's own sum: a program that fails it would halt the boot. 2 pages are the least stack.
install:
	data=$$($(READELF) -lW $(O)/$(NAME).elf | awk '$$1 == "LOAD" && $$7 == "RW" { print $$6 }'); \
	file=$$(wc -c <$(O)/stripped/$(NAME).elf); \
	needed=$$((((file + 4095) / 4096 + ($${data:-0} + 4095) / 4096 + 2) * 4096)); \
	[ $$needed -le $(MEMORY) ] || \
		{ echo "$(NAME) needs $$needed bytes of memory, and has $(MEMORY)" >&2; exit 1; }
	install -D -m 644 -t $(DESTDIR)$(enclavedir) $(O)/stripped/$(NAME).elf
