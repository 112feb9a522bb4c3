# libm for `runtime: ring`: those parts of musl, unpatched, that need no operating system.
#   MUSL  the source of musl
# `install` fills $(sdkdir)/libm. There, include/ is for C, which sees only what it can have.
# libc++'s headers need all of a C library's, so C++ gets libc-include/.
O ?= build
CFLAGS ?= -O2 -g
MUSL ?= $(error Set MUSL to a folder with the source of musl)
sdkdir ?= /usr/lib/ringmaster

include ../probes.mk

FOLDER := $(DESTDIR)$(sdkdir)/libm
# Those after the mathematics are what the compiler and libc++'s headers call.
PARTS := math/* complex/* fenv/* string/memchr string/strchr string/strchrnul string/strnlen \
	stdlib/abs stdlib/labs stdlib/llabs

# musl's own makefile is to see none of our variables.
MAKEOVERRIDES :=

$(O)/lib/libc.a:
	rm -rf $(O) && mkdir -p $(O)
	cd $(O) && $(abspath $(MUSL))/configure --target=aarch64-linux-musl --prefix= \
		--disable-shared --disable-wrapper CC="$(CC)" AR="$(AR)" RANLIB="$(AR) s" LDFLAGS= \
		CFLAGS="$(CFLAGS) -O2 -fno-pie -fno-stack-protector $(STACK_PROBES)" >/dev/null
	echo 'override BASE_GLOBS = $(PARTS:%=$$(srcdir)/src/%.c)' >$(O)/ours.mk
	echo 'override ARCH_GLOBS = $$(wildcard $$(srcdir)/src/math/$$(ARCH)/*.c $$(srcdir)/src/fenv/$$(ARCH)/*)' \
		>>$(O)/ours.mk
	$(MAKE) -C $(O) -f ours.mk -f Makefile DESTDIR=installed install-headers lib/libc.a

.PHONY: install
install: $(O)/lib/libc.a
	install -D -m 644 $< $(FOLDER)/lib/libm.a
	install -d $(FOLDER)/libc-include
	cp -R $(O)/installed/include/. $(FOLDER)/libc-include
	install -D -m 644 -t $(FOLDER)/include \
		$(patsubst %,$(O)/installed/include/%.h,complex features fenv math tgmath)
	install -D -m 644 -t $(FOLDER)/include/bits $(patsubst %,$(O)/installed/include/bits/%.h,alltypes fenv)
	install -m 644 $(MUSL)/COPYRIGHT $(FOLDER)/COPYRIGHT.musl

.DELETE_ON_ERROR:
