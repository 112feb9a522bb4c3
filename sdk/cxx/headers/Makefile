# The headers of libc++, unpatched, for C++ under either runtime.
#   LLVM  the source of LLVM 17, of which libcxx/ and libcxxabi/ are enough
LLVM ?= $(error Set LLVM to a folder with the source of LLVM 17)
sdkdir ?= /usr/lib/ringmaster

FOLDER := $(DESTDIR)$(sdkdir)/c++

.PHONY: install
install:
	install -d $(FOLDER)/include
	cp -R $(LLVM)/libcxx/include/. $(FOLDER)/include
	rm -f $(FOLDER)/include/*.in $(FOLDER)/include/*.txt
	install -m 644 -t $(FOLDER)/include $(LLVM)/libcxxabi/include/*.h
	mv $(FOLDER)/include/__config $(FOLDER)/include/__upstream_config
	install -m 644 config.h $(FOLDER)/include/__config
	install -m 644 config_site.h $(FOLDER)/include/__config_site
	install -m 644 $(LLVM)/libcxx/LICENSE.TXT $(FOLDER)/LICENSE.libcxx
