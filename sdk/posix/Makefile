# The C library of `runtime: posix`: musl, from the source in MUSL, over our own system calls.
# `install` makes a sysroot that can be moved, in $(sdkdir)/posix.
O ?= build
CFLAGS ?= -O2 -g
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)
sdkdir ?= /usr/lib/ringmaster

.PHONY: all install always
all: $(O)/crt1.o $(O)/libringmaster.a $(O)/sealed.options

include musl/build.mk

SYSROOT := $(DESTDIR)$(sdkdir)/posix
OBJECTS := $(patsubst %,$(O)/%.o,$(sort $(wildcard layer/*/*.c board/*.[cS] threads/*.[cS] internals/*.c \
	ipc/*.c)))
SEALED := $(patsubst %,$(O)/%.o,$(sort $(wildcard sealed/*.c)))
RELAYS := $(O)/relays/relays.c.o
CALLS := layer/calls.h layer/thread_calls.h ipc/calls.h
FLAGS := -std=gnu11 -D_GNU_SOURCE -D__ringmaster__ -Wall -Wextra -Wshadow -Wmissing-prototypes -Werror \
	-nostdinc -isystem $(MUSL_BUILD)/include -isystem $(shell $(CC) -print-file-name=include) \
	-Iinclude -I../include -I../../abi -I$(O) -fno-pie -fno-stack-protector -mno-outline-atomics \
	-fno-asynchronous-unwind-tables -ffunction-sections -fdata-sections $(STACK_PROBES)

# One object, whose inner names can't clash with a program's. The linker drops what isn't reached.
$(O)/crt1.o: $(OBJECTS) $(O)/musl_start.o
	$(CC) -nostdlib -r -Wl,--unique -o $@ $^
	$(OBJCOPY) --wildcard -G 'rm_*' -G '__*' -G abort -G faccessat -G 'pthread_*' -G 'mtx_*' \
		-G 'sem_*' -G 'shm_*' -G mq_notify $@

# For -lringmaster-sealed: the object, and the options with which its calls come before the layer's.
$(O)/sealed.o: $(SEALED)
	$(CC) -nostdlib -r -Wl,--unique -o $@ $^
	$(OBJCOPY) --wildcard -G 'rm_*' -G '__wrap_*' $@

$(O)/sealed.options: $(O)/sealed.o
	sed -n 's/^long WRAPPED(\([a-z0-9_]*\)).*/-Wl,--wrap=rm_sys_\1/p' $(sort $(wildcard sealed/*.c)) >$@

# musl's start polls and opens files for a set-user-ID program. No other should link all of that.
$(O)/musl_start.o: $(MUSL_BUILD)/lib/libc.a Makefile
	mkdir -p $(O)
	$(AR) p $< $$($(AR) t $< | grep '^__libc_start_main\.') >$@
	$(OBJCOPY) --redefine-sym rm_sys_openat=open_at_start --redefine-sym rm_sys_ppoll=poll_at_start $@

# These few files need musl's private structures.
MUSL_INTERNALS := $(addprefix -isystem $(MUSL)/,src/include src/internal arch/aarch64 arch/generic)
$(O)/internals/%.o: INTERNALS := $(MUSL_INTERNALS)

# The layer comes out of every program's `memory`, so only what moves data is compiled for speed.
SMALL := -Os
FAST := call/frame call/exclusion call/wait core/request core/read_queue core/write_queue io/alloc \
	io/read io/read_wait io/rpc io/stat io/write syscalls/read_write
$(FAST:%=$(O)/layer/%.c.o): SMALL :=

$(O)/%.o: % $(O)/unsupported_calls.h Makefile
	mkdir -p $(@D)
	$(CC) $(CFLAGS) $(SMALL) $(INTERNALS) $(FLAGS) -MMD -MP -c -o $@ $<

# board/unsupported.c has more to say of clone.
$(O)/unsupported_calls.h: $(CALLS) Makefile $(MUSL_BUILD)/lib/libc.a
	mkdir -p $(O)
	sed -n 's/^long rm_sys_\([a-z0-9_]*\)(.*/RM_EACH(\1)/p' $(CALLS) >$(O)/served_calls.h
	grep -vxF -e 'RM_EACH(clone)' -f $(O)/served_calls.h $(MUSL_BUILD)/every_call.h >$@

# musl and the layer have their own start, signals, tasks' stacks, strings and formatting.
$(O)/libringmaster.a: $(RELAYS) always
	$(MAKE) -C .. O=$(abspath $(O))/ring CC="$(CC)" AR="$(AR)" CFLAGS="$(CFLAGS) -DRM_UNDER_LIBC"
	cp $(O)/ring/libringmaster.a $@
	$(AR) dD $@ start.c.o signal.c.o signal_entry.S.o task_stacks.c.o \
		$(notdir $(addsuffix .o,$(wildcard ../libc/*.c)))
	$(AR) rsD $@ $(RELAYS)
	$(OBJCOPY) -D --weaken-symbol=rm_set_alarm $@

install: all
	install -d $(SYSROOT)/include
	cp -R $(MUSL_BUILD)/include/. ../include/. include/. ../../abi/. $(SYSROOT)/include
	install -D -m 644 -t $(SYSROOT)/lib $(MUSL_BUILD)/lib/*.a $(O)/crt1.o $(O)/libringmaster.a \
		$(O)/sealed.o $(O)/sealed.options tools/program.ld
	install -D -m 755 -t $(SYSROOT)/bin tools/ringmaster-cc
	install -m 644 -t $(SYSROOT) tools/program.mk tools/toolchain.cmake ../check-enclave ../dialect.mk \
		../sources.mk
	install -m 644 $(MUSL)/COPYRIGHT $(SYSROOT)/COPYRIGHT.musl

.DELETE_ON_ERROR:
-include $(OBJECTS:.o=.d) $(SEALED:.o=.d) $(RELAYS:.o=.d)
