# How Cargo is run, for library.mk and program.mk alike: offline, and with no setting of this host's.
# CRATES is a folder of unpacked crates, as `cargo vendor` writes. RUNTIME is ring or posix.
RUST_SDK := $(abspath $(dir $(lastword $(MAKEFILE_LIST))))

O ?= build
CARGO ?= cargo
RUSTC ?= rustc
RUNTIME ?= ring
# It links build scripts and procedural macros.
HOST_CC ?= cc

TRIPLE_ring := aarch64-unknown-none
TRIPLE_posix := aarch64-unknown-linux-musl
TRIPLE = $(TRIPLE_$(RUNTIME))
HOST_TRIPLE := $(shell $(RUSTC) --print host-tuple)

# Both targets probe the stack in each page of a large frame, with no flag.
ENCLAVE_FLAGS := -Cpanic=abort -Crelocation-model=static -Cforce-unwind-tables=no -Cforce-frame-pointers=yes

# Cargo hashes the absolute path of a path dependency into its symbols. So it sees the folder WORK
# by a name that is the same on every machine. It runs in /, as it reads each .cargo above itself.
FIXED := /proc/self/fd/9
RUN_CARGO = exec 9<$(WORK) && cd / && MAKEFLAGS= CARGO_HOME=$(FIXED)/home RUSTC=$(RUSTC) \
	RUSTFLAGS='$(FLAGS)' $(CARGO) --offline --quiet \
	--config 'source.crates-io.replace-with="locked"' \
	--config 'source.locked.directory="$(FIXED)/crates"' \
	--config 'target.$(HOST_TRIPLE).linker="$(HOST_CC)"'
BUILD = build --target $(TRIPLE) --target-dir $(FIXED)/target

# $(call rename,FOLDER,NAME): debugging data and panics give that folder of WORK this name.
rename = --remap-path-prefix=$(FIXED)/$(1)=$(2) --remap-path-prefix=$(WORK)/$(1)=$(2)

REAL_CRATES = $(or $(realpath $(CRATES)),$(WORK)/no-crates)
LINK_CRATES = mkdir -p $(REAL_CRATES) && ln -sfn $(REAL_CRATES) $(WORK)/crates
NAME_CRATES = $(call rename,crates,crates) --remap-path-prefix=$(REAL_CRATES)=crates

.DELETE_ON_ERROR:
