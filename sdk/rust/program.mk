# Builds one enclave from the Cargo package in SOURCE, and leaves what ../enclave.mk does:
#   make -f program.mk SOURCE=folder NAME=name O=output RUNTIME=posix SYSROOT=folder CRATES=folder
# SOURCE must also hold the package's workspace and path dependencies. If the package is deeper in
# it, a file called ringmaster-package gives the path. BINARY is the name of its program.
# The target `host` builds that as a Linux program, $(O)/NAME, with the library that
# ../host.mk has left in $(O). Its debugging data calls the folder SOURCE/tree TREE_NAME.
include $(dir $(lastword $(MAKEFILE_LIST)))cargo.mk

# What debugging data calls SOURCE.
SOURCE_NAME ?= .
BINARY ?= $(NAME)
SYSROOT ?= $(RUST_SDK)/../rust-$(RUNTIME)
SDK ?= $(RUST_SDK)/../sdk
LIBRARY ?= $(SDK)/libringmaster.a
POSIX ?= $(RUST_SDK)/../posix
CFLAGS ?= -O2 -g
OBJCOPY ?= objcopy
READELF ?= readelf
enclavedir ?= /usr/lib/ringmaster/enclaves

WORK := $(shell realpath -m $(O))/$(NAME).cargo
# Only the shell reads it, as the path is the user's text.
package_in = $(1)/source/$$(cat $(1)/source/ringmaster-package 2>/dev/null)
NAMES := $(call rename,source,$(SOURCE_NAME:/=)) $(call rename,target,target) $(NAME_CRATES)
C_NAMES := $(subst --remap-path-prefix,-ffile-prefix-map,$(NAMES))

# The package's profile can't take away the symbols, which stay out of the firmware anyway.
COMMON_FLAGS = --cfg=ringmaster -Cdebuginfo=2 -Cstrip=none $(NAMES) -Clinker=$(FIXED)/link \
	-Clinker-flavor=gcc
FLAGS = $(ENCLAVE_FLAGS) $(COMMON_FLAGS) --sysroot=$(abspath $(SYSROOT)) -Crelro-level=off $(FLAGS_$(RUNTIME))
FLAGS_posix := -Clink-self-contained=no

POSIX_CC := $(abspath $(POSIX))/bin/ringmaster-cc
# Cargo runs these two in folders of its own.
absolute = $(foreach word,$(1),$(if $(filter -L%,$(word)),-L$(abspath $(word:-L%=%)),\
	$(if $(filter -%,$(word)),$(word),$(abspath $(word)))))
LINK_posix = $(POSIX_CC) -L$(WORK) $(WORK)/*.o "$$@" $(call absolute,$(LDLIBS)) -Wl,--no-eh-frame-hdr
LINK_ring = $(CC) "$$@" $(FREESTANDING_LINK) -T $(abspath $(SDK))/enclave.ld \
	-Wl,--start-group $(abspath $(LIBRARY)) -lgcc -Wl,--end-group -fuse-ld=bfd -Wl,--no-eh-frame-hdr
COMPILE_posix = $(POSIX_CC) $(call absolute,$(CPPFLAGS))
COMPILE_ring = $(CC) $(FREESTANDING) -I$(SDK)/include
ifeq ($(RUNTIME),ring)
override SDK := $(abspath $(SDK))
include $(SDK)/freestanding.mk
endif

export RINGMASTER_CC := $(CC)

# A lock file is honoured, or the build fails. A package with no crates needs none.
LOCKED = $$(find $(FIXED)/source -name Cargo.lock -printf --locked -quit)
BUILD_PROGRAM = $(BUILD) $(LOCKED) --manifest-path "$(call package_in,$(FIXED))/Cargo.toml" --bin $(BINARY)

# $(call script,NAME,COMMAND) writes a program of that name in WORK.
script = printf '\#!/bin/sh\nexec %s\n' '$(2)' >$(WORK)/$(1) && chmod +x $(WORK)/$(1)

.PHONY: all host install copy ring posix
all: $(RUNTIME)
	$(call script,link,$(LINK_$(RUNTIME)))
	$(call script,cc,$(COMPILE_$(RUNTIME)) "$$@")
	export TARGET_CC=$(WORK)/cc TARGET_AR=$(AR) HOST_CC=$(HOST_CC) && unset CFLAGS && \
		export TARGET_CFLAGS='$(C_NAMES)' && $(RUN_CARGO) $(BUILD_PROGRAM) --release
	mkdir -p $(O)/stripped
	cp $(WORK)/target/$(TRIPLE)/release/$(BINARY) $(O)/$(NAME).elf
	$(OBJCOPY) --strip-all $(O)/$(NAME).elf $(O)/stripped/$(NAME).elf

# Cargo may write a lock file, so it gets a copy. It doesn't watch our libraries, so it is made to
# forget the program.
copy:
	rm -rf $(WORK)/source $(WORK)/*.o && mkdir -p $(WORK)/target
	cp -RLp $(SOURCE) $(WORK)/source
	$(LINK_CRATES)
	find $(WORK)/target -path '*/.fingerprint/*' -name 'bin-*' -delete

ring: copy

# `std` asks for an unwinder, of which posix.c has all that it uses.
posix: copy
	$(POSIX_CC) $(CFLAGS) -Wall -Wextra -Werror -c -o $(WORK)/posix.o $(RUST_SDK)/posix.c
	zone="$(call package_in,$(WORK))/ringmaster-time-zone.c" && \
		if [ -f "$$zone" ]; then $(POSIX_CC) -O2 -c -o $(WORK)/zone.o "$$zone"; fi
	printf '!<arch>\n' >$(WORK)/libunwind.a

host: TRIPLE = $(HOST_TRIPLE)
host: FLAGS = -Cpanic=abort $(COMMON_FLAGS) -Cdefault-linker-libraries \
	$(if $(TREE_NAME),$(call rename,source/tree,$(TREE_NAME)))
host: copy
	$(call script,link,env -C $(FIXED)/.. $(CC) $(CFLAGS) $(LDFLAGS) "$$@" $(LDLIBS) \
		host/libringmaster.a -luring -pthread)
	$(RUN_CARGO) $(BUILD_PROGRAM)
	cp $(WORK)/target/$(TRIPLE)/debug/$(BINARY) $(O)/$(NAME)

install:
	$(if $(MEMORY),READELF=$(READELF) sh $(if $(filter ring,$(RUNTIME)),$(SDK),$(POSIX))/check-enclave \
		$(O)/stripped/$(NAME).elf $(MEMORY))
	install -D -m 644 -t $(DESTDIR)$(enclavedir) $(O)/stripped/$(NAME).elf
