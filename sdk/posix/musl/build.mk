# Builds musl, unpatched, from the source in MUSL. The result is $(MUSL_BUILD)/{include,lib}.
MUSL_BUILD ?= $(O)/musl
MUSL_SETTINGS := $(abspath $(dir $(lastword $(MAKEFILE_LIST))))
include $(MUSL_SETTINGS)/../../probes.mk

# Without these, which hold `svc`, musl uses its portable C.
MUSL_TRAPS := vfork.s restore.s clone.s syscall_cp.s __unmapself.s
# The folders beside this one have these, or nothing needs them.
MUSL_REPLACED := thread/__syscall_cp thread/clone thread/pthread_cancel unistd/faccessat \
	unistd/setxid time/__map_file thread/__unmapself thread/__lock stdio/__lockfile
MUSL_CHARACTER_IO := getc fgetc getchar putc fputc putchar

# musl's own makefile is to see none of our variables.
MAKEOVERRIDES :=

.PHONY: musl
musl: $(MUSL_BUILD)/lib/libc.a

$(MUSL_BUILD)/lib/libc.a: | $(MUSL)/configure
	rm -rf $(MUSL_BUILD) && mkdir -p $(MUSL_BUILD)/work
	sed -n 's/^#define __NR_\([a-z0-9_]*\).*/RM_EACH(\1)/p' $(MUSL)/arch/aarch64/bits/syscall.h.in \
		>$(MUSL_BUILD)/every_call.h
	cd $(MUSL_BUILD)/work && $(abspath $(MUSL))/configure --target=aarch64-linux-musl --prefix= \
		--disable-shared --disable-wrapper CC="$(CC)" AR="$(AR)" RANLIB="$(AR) s" LDFLAGS= \
		CPPFLAGS="-iquote $(MUSL_SETTINGS) -iquote .." \
		CFLAGS="$(CFLAGS) -O2 -fno-pie -fno-stack-protector -mno-outline-atomics $(STACK_PROBES)" >/dev/null
	printf '%s\n' 'override ARCH_SRCS = $$(filter-out $(addprefix %/,$(MUSL_TRAPS)),$$(wildcard $$(ARCH_GLOBS)))' \
		>$(MUSL_BUILD)/work/ours.mk
	printf '%s\n' 'override BASE_SRCS = $$(filter-out $(addprefix %/,$(MUSL_REPLACED:=.c)),$$(wildcard $$(BASE_GLOBS)))' \
		>>$(MUSL_BUILD)/work/ours.mk
	printf '%s\n' 'obj/src/time/__tz.o: CFLAGS_ALL += -Dgetenv=rm_zone_setting' \
		'obj/src/thread/pthread_create.o: CFLAGS_ALL += -D__clone=rm_clone_thread' \
		'$(MUSL_CHARACTER_IO:%=obj/src/stdio/%.o): CFLAGS_ALL += -include stream_locks.h' \
		>>$(MUSL_BUILD)/work/ours.mk
	$(MAKE) -C $(MUSL_BUILD)/work -f ours.mk -f Makefile DESTDIR=.. install-headers install-libs
	rm -r $(MUSL_BUILD)/work
