# Mbed TLS for `libraries: [mbedtls]`, unpatched, in the configuration beside this file.
#   MBEDTLS      the source of Mbed TLS 3.6
#   LIBC_HEADERS musl's headers; without them it is built for the compiler's own C library
# `install` adds it to the sysroot in $(sdkdir)/posix.
O ?= build
CFLAGS ?= -O2 -g
MBEDTLS ?= $(error Set MBEDTLS to a folder with the source of Mbed TLS 3.6)
sdkdir ?= /usr/lib/ringmaster

include ../../probes.mk

SYSROOT := $(DESTDIR)$(sdkdir)/posix
CONFIG := $(O)/include/mbedtls/mbedtls_config.h
ARCHIVES := $(addprefix $(O)/,libmbedtls.a libmbedx509.a libmbedcrypto.a)

# A module that the configuration leaves out compiles to nothing.
OBJECTS := $(patsubst $(MBEDTLS)/library/%.c,$(O)/%.o,$(sort $(wildcard $(MBEDTLS)/library/*.c)))
TLS := $(filter $(addprefix $(O)/,debug.o mps_% net_sockets.o ssl_%),$(OBJECTS))
X509 := $(filter $(addprefix $(O)/,pkcs7.o x509%),$(OBJECTS))

FLAGS := -std=gnu11 -Wall -Wextra -Werror -I$(O)/include -ffunction-sections -fdata-sections
ifdef LIBC_HEADERS
FLAGS += -nostdinc -isystem $(LIBC_HEADERS) -isystem $(shell $(CC) -print-file-name=include) \
	-fno-pie -fno-stack-protector -mno-outline-atomics -fno-asynchronous-unwind-tables \
	$(STACK_PROBES)
endif

.PHONY: all install
all: $(ARCHIVES)

$(O)/libmbedtls.a: $(TLS) $(O)/suites.o
$(O)/libmbedx509.a: $(X509)
$(O)/libmbedcrypto.a: $(filter-out $(TLS) $(X509),$(OBJECTS)) $(O)/aes_guard.o $(O)/entropy_source.o \
	$(O)/sealing.o
$(ARCHIVES):
	rm -f $@
	$(AR) rcsD $@ $^

# A newer compiler's warnings about upstream's code must not stop a user's build.
$(O)/%.o: $(MBEDTLS)/library/%.c $(CONFIG)
	$(CC) $(CFLAGS) $(FLAGS) -Wno-error -c -o $@ $<

$(O)/aes.o: FLAGS += $(foreach way,enc dec,-Dmbedtls_aes_setkey_$(way)=upstream_aes_setkey_$(way))
$(O)/ssl_ciphersuites.o: FLAGS += -Dmbedtls_ssl_list_ciphersuites=upstream_list_ciphersuites
$(O)/ssl_tls12_client.o: FLAGS += -iquote $(MBEDTLS)/library -include pss_in_tls12.h

$(O)/aes_guard.o $(O)/entropy_source.o $(O)/sealing.o $(O)/suites.o: $(O)/%.o: %.c $(CONFIG)
	$(CC) $(CFLAGS) $(FLAGS) -I$(MBEDTLS)/library -c -o $@ $<

# Ours takes the place of upstream's, so that no program can be compiled with the wrong one.
$(CONFIG): mbedtls_config.h pss_in_tls12.h Makefile
	install -D -m 644 -t $(O)/include/psa $(MBEDTLS)/include/psa/*.h
	install -D -m 644 -t $(@D) $(filter-out %/$<,$(wildcard $(MBEDTLS)/include/mbedtls/*.h)) $<

install: all
	install -d $(SYSROOT)/include
	cp -R $(O)/include/. $(SYSROOT)/include
	install -D -m 644 -t $(SYSROOT)/lib $(ARCHIVES)
	install -m 644 $(MBEDTLS)/LICENSE $(SYSROOT)/LICENSE.mbedtls

.DELETE_ON_ERROR:
