# Builds Rust's standard library for one runtime, from the compiler's own source in LIBRARY:
#   make -f library.mk LIBRARY=folder CRATES=folder RUNTIME=posix O=output DESTDIR=folder
# It installs a sysroot, $(sdkdir)/rust-$(RUNTIME).
include $(dir $(lastword $(MAKEFILE_LIST)))cargo.mk

sdkdir ?= /usr/lib/ringmaster

WORK := $(shell realpath -m $(O))/$(RUNTIME)
BUILT := $(WORK)/target/$(TRIPLE)/release/deps
STD := $(WORK)/library/std/src
FLAGS := $(ENCLAVE_FLAGS) -Cembed-bitcode=yes -Cdebuginfo=1 -Cstrip=none \
	-Zforce-unstable-if-unmarked $(call rename,library,rust/library) $(NAME_CRATES)

# Only the compiler's own libraries may use its unstable features, so program.mk doesn't set this.
export RUSTC_BOOTSTRAP := 1

# $(call edit,TEXT,REPLACEMENT,PLACE) fails if a release of Rust no longer has the text.
edit = grep -rlF '$(1)' $(STD)/$(3) >$(WORK)/edited && xargs sed -i 's/$(1)/$(2)/' <$(WORK)/edited

.PHONY: install copy ring posix
install: $(RUNTIME)
	install -D -m 644 -t $(DESTDIR)$(sdkdir)/rust-$(RUNTIME)/lib/rustlib/$(TRIPLE)/lib $(BUILT)/*.rlib
	rm -r $(WORK)

copy:
	rm -rf $(WORK) && mkdir -p $(WORK)
	cp -RL $(LIBRARY) $(WORK)/library
	$(LINK_CRATES)

ring: copy
	$(RUN_CARGO) $(BUILD) --release --locked --manifest-path $(FIXED)/library/std/Cargo.toml -p alloc
	cp $(RUST_SDK)/start.rs $(WORK)
	cd $(WORK) && $(RUSTC) --edition 2021 --crate-type rlib --crate-name ringmaster_start -O -Dwarnings \
		--target $(TRIPLE) $(ENCLAVE_FLAGS) --remap-path-prefix=$(WORK)=rust -L $(BUILT) \
		--out-dir $(BUILT) start.rs

# hooks.rs says why it takes over the first three. The last edit leaves out the handler of stack
# overflows: the secure OS reports those, and runs no handler.
posix: copy
	cp $(RUST_SDK)/hooks.rs $(STD)/ringmaster.rs && echo 'mod ringmaster;' >>$(STD)/lib.rs
	$(call edit,panic_count::finished_panic_hook(),crate::ringmaster::fault(location),panicking.rs)
	$(call edit,if print_to_buffer_if_capture_used(args) {,if crate::ringmaster::print_in_task(args) || print_to_buffer_if_capture_used(args) {,io/stdio.rs)
	$(call edit,libc::syscall,crate::ringmaster::syscall,sys)
	$(call edit,target_os = "linux",any(),sys/pal/unix/stack_overflow.rs)
	$(RUN_CARGO) $(BUILD) --release --locked --manifest-path $(FIXED)/library/std/Cargo.toml
