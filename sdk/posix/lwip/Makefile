# The sockets of a network's client: lwIP, unpatched, in the configuration beside this file.
#   LWIP         the source of lwIP 2.2
#   LIBC_HEADERS musl's headers; without them it is built for the compiler's own C library
# `install` adds it to the sysroot in $(sdkdir)/posix.
O ?= build
CFLAGS ?= -O2 -g
OBJCOPY ?= $(shell $(CC) -print-prog-name=objcopy)
LWIP ?= $(error Set LWIP to a folder with the source of lwIP 2.2)
sdkdir ?= /usr/lib/ringmaster

include ../../probes.mk

SYSROOT := $(DESTDIR)$(sdkdir)/posix
THEIRS := $(addprefix $(O)/lwip/,$(addsuffix .o,def inet_chksum init ip mem memp netif pbuf tcp \
	tcp_in tcp_out timeouts udp ipv4/icmp ipv4/ip4 ipv4/ip4_addr ipv4/ip4_frag))
OURS := $(patsubst %.c,$(O)/%.o,$(sort $(wildcard *.c)))

FLAGS := -std=gnu11 -D_GNU_SOURCE -Wall -Wextra -Werror -I. -isystem $(LWIP)/src/include \
	-I../../include -I../../../abi -ffunction-sections -fdata-sections -MMD -MP
ifdef LIBC_HEADERS
FLAGS += -nostdinc -isystem $(LIBC_HEADERS) -isystem $(shell $(CC) -print-file-name=include) \
	-D__ringmaster__ -fno-pie -fno-stack-protector -mno-outline-atomics \
	-fno-asynchronous-unwind-tables $(STACK_PROBES)
endif

# One object, whose inner names can't clash with a program's, even if that has an lwIP of its own.
$(O)/libringmaster-lwip.a: $(OURS) $(THEIRS)
	$(CC) -nostdlib -r -Wl,--unique -o $(O)/lwip.o $^
	$(OBJCOPY) -G rm_sockets_start $(O)/lwip.o
	rm -f $@
	$(AR) rcsD $@ $(O)/lwip.o

# A newer compiler's warnings about upstream's code must not stop a user's build.
$(O)/lwip/%.o: $(LWIP)/src/core/%.c Makefile
	mkdir -p $(@D)
	$(CC) $(CFLAGS) $(FLAGS) -Wno-error -c -o $@ $<

$(O)/%.o: %.c Makefile
	mkdir -p $(@D)
	$(CC) $(CFLAGS) $(FLAGS) -Wshadow -Wmissing-prototypes -c -o $@ $<

.PHONY: install
install: $(O)/libringmaster-lwip.a
	install -D -m 644 -t $(SYSROOT)/lib $<
	install -m 644 $(LWIP)/COPYING $(SYSROOT)/COPYING.lwip

.DELETE_ON_ERROR:
-include $(OURS:.o=.d) $(THEIRS:.o=.d)
