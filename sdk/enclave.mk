# Builds one enclave from every C file in and below a folder:
#   make -f enclave.mk SOURCE=folder NAME=name O=output
# It leaves $(O)/NAME.elf, with symbols, and $(O)/stripped/NAME.elf, for the firmware.
include $(dir $(lastword $(MAKEFILE_LIST)))freestanding.mk

O ?= build
LIBRARY ?= $(SDK)/libringmaster.a
enclavedir ?= /usr/lib/ringmaster/enclaves

# Always run: the callers track changes, and make can't hold every file name that users choose.
.PHONY: all install
all:
	mkdir -p $(O)/stripped
	find $(SOURCE) -name '*.c' -print0 | LC_ALL=C sort -z | xargs -0 sh -c \
		'$(CC) -Wall $(CFLAGS) $(FREESTANDING) -Werror=implicit-function-declaration \
		-I$(SOURCE) -I$(SDK)/include $(FREESTANDING_LINK) -T $(SDK)/enclave.ld \
		-o $(O)/$(NAME).elf "$$@" $(LIBRARY) -lgcc' cc
	$(OBJCOPY) --strip-all $(O)/$(NAME).elf $(O)/stripped/$(NAME).elf

install:
	install -D -m 644 -t $(DESTDIR)$(enclavedir) $(O)/stripped/$(NAME).elf
