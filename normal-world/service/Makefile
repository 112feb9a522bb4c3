# ringmaster-sandbox, which runs a service in the proxy's sandbox and needs libseccomp 2.5 or later,
# and ringmaster-guard, which keeps other processes from labelled paths.
O ?= build
CFLAGS ?= -O2 -g
bindir ?= /usr/bin

proxys = $(patsubst %,../proxy/%.c,$(1))
SHARED := $(call proxys,paths require settings) Makefile \
	$(wildcard *.h ../proxy/*.h ../../abi/ringmaster/abi/*.h)
PROGRAMS := $(O)/ringmaster-sandbox $(O)/ringmaster-guard

.PHONY: all install
all: $(PROGRAMS)

$(O)/ringmaster-sandbox: LIBRARIES := -lseccomp
$(O)/ringmaster-sandbox: runner.c refused_calls.c \
	$(call proxys,access account cgroup landlock port_filter private_tmp sandbox)
$(O)/ringmaster-guard: guard.c guard_hooks.c btf.c
$(PROGRAMS): $(SHARED)
	mkdir -p $(O)
	$(CC) $(CPPFLAGS) $(CFLAGS) -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Werror -I../../abi \
		-I../proxy $(LDFLAGS) -o $@ $(filter %.c,$^) $(LIBRARIES)

install: all
	install -D -m 755 -t $(DESTDIR)$(bindir) $(PROGRAMS)

.DELETE_ON_ERROR:
