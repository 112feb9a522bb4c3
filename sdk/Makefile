# libringmaster.a. `install` adds all that enclave.mk and host.mk need, in the same layout as here.
include freestanding.mk

O ?= build
sdkdir ?= /usr/lib/ringmaster

SOURCES := $(sort $(wildcard lib/*.[cS] libc/*.c))
OBJECTS := $(patsubst %,$(O)/%.o,$(SOURCES))

$(O)/libringmaster.a: $(OBJECTS)
	rm -f $@
	$(AR) rcsD $@ $^

# The library comes out of every enclave's `memory`. A test holds its size down.
SMALL := -Os -fomit-frame-pointer
FAST := libc/string.c lib/dispatch.c lib/entry.c lib/arguments.c lib/link.c lib/udp.c
$(FAST:%=$(O)/%.o): SMALL :=

$(O)/%.o: % Makefile freestanding.mk
	mkdir -p $(@D)
	$(CC) $(CFLAGS) $(SMALL) $(FREESTANDING) $(WARNINGS) -Iinclude -MMD -MP -c -o $@ $<

.PHONY: install
install: $(O)/libringmaster.a
	install -D -m 644 -t $(DESTDIR)$(sdkdir)/sdk $< check-enclave dialect.mk enclave.ld enclave.mk \
		freestanding.mk probes.mk sources.mk
	install -D -m 644 -t $(DESTDIR)$(sdkdir)/sdk/include include/*.h
	install -D -m 644 -t $(DESTDIR)$(sdkdir)/sdk/include/ringmaster include/ringmaster/*.h
	install -D -m 644 -t $(DESTDIR)$(sdkdir)/sdk/libc/include libc/include/*.h
	install -D -m 644 -t $(DESTDIR)$(sdkdir)/sdk/libc/ring libc/ring/*.h
	install -D -m 644 -t $(DESTDIR)$(sdkdir)/sdk/libc/ring-c++ libc/ring-c++/*
	install -D -m 644 -t $(DESTDIR)$(sdkdir)/abi/ringmaster/abi ../abi/ringmaster/abi/*.h
	install -D -m 644 -t $(DESTDIR)$(sdkdir)/sdk host.mk
	install -D -m 644 -t $(DESTDIR)$(sdkdir)/sdk/host host/*.[ch]
	install -D -m 644 -t $(DESTDIR)$(sdkdir)/sdk/lib lib/*.[ch]
	install -D -m 644 -t $(DESTDIR)$(sdkdir)/normal-world/proxy \
		$(addprefix ../normal-world/proxy/,calls.[ch] call_server.[ch])

-include $(OBJECTS:.o=.d)
