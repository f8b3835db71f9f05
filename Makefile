# make            build/ardent and build/libardent.so
# make test       the test suite (make sanitize: the same under ASan and UBSan)
# make test-python   the Python package's tests
# make lint       formatters and linters
# make bench      the benchmarks, beside the peers
# make install    also: uninstall, dist; with PREFIX and DESTDIR
#
# The libraries are those of jobs/environment.yml when that environment is active, and else
# pkg-config's. Where it does not know them, set MPICC, LIB_CFLAGS and LIB_LIBS.

MPICC ?= mpicc
PYTHON ?= /usr/bin/python3
CFLAGS ?= -O2 -ftree-vectorize -g
PREFIX ?= /usr/local
BUILD ?= build

# An active conda environment is the toolchain only if the compiler is its own.
CONDA := $(filter $(realpath $(CONDA_PREFIX)),$(realpath $(dir $(shell command -v $(MPICC)))..))
ifneq ($(CONDA),)
ifeq ($(origin LIB_LIBS),undefined)
EXTRAS := $(CONDA)/share/ardent-extras
LIB_CFLAGS ?= -I$(CONDA)/include -I$(CONDA)/include/liblzf
LIB_LIBS := -lhdf5 -lscalapack -lopenblas -linih -llzf -lz -lcsv -lmatio -liconv
endif
endif

PACKAGES := hdf5-openmpi scalapack-openmpi lapacke openblas inih liblzf zlib
ifeq ($(origin LIB_CFLAGS),undefined)
LIB_CFLAGS := $(shell pkg-config --cflags $(PACKAGES))
endif
ifeq ($(origin LIB_LIBS),undefined)
# Plain -lmatio: its pkg-config entry would select the serial HDF5.
LIB_LIBS := $(shell pkg-config --libs $(PACKAGES)) -lcsv -lmatio
endif

VERSION := $(shell sed -n 's/.*ARDENT_RELEASE "\(.*\)"/\1/p' src/base/version.h)
LANGUAGE := -std=c11 -D_GNU_SOURCE -Isrc -Iinclude $(patsubst -I%,-isystem %,$(LIB_CFLAGS))
WARNINGS := -Wall -Wextra -Wconversion $(if $(WERROR),-Werror)
COMPILE = $(MPICC) $(LANGUAGE) $(WARNINGS) -fPIC -fvisibility=hidden $(CPPFLAGS) $(CFLAGS)
LINK = $(MPICC) $(CFLAGS) $(LDFLAGS)
LIBS = $(LIB_LIBS) -lm

SOURCES := $(sort $(shell find src -name '*.c'))
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o)
CLI_OBJECTS := $(filter $(BUILD)/src/cli/%,$(OBJECTS))
CORE_OBJECTS := $(filter-out $(CLI_OBJECTS),$(OBJECTS))
SONAME := libardent.so.1

.PHONY: all clean install uninstall dist always
all: $(BUILD)/ardent $(BUILD)/libardent.so

$(EXTRAS):
	jobs/conda-extras.sh

# Names the compiler and the flags that made the objects, so that a change to either rebuilds them all.
# Warnings change no object. A plain `make install` takes the build as it is, as sudo drops the variables.
CHOICES := $(foreach name,MPICC OMPI_CC CFLAGS CPPFLAGS LDFLAGS LIB_CFLAGS LIB_LIBS,$(origin $(name)))
IS_PLAIN_INSTALL := $(if $(filter command environment,$(CHOICES))$(filter-out install,$(or $(MAKECMDGOALS),all)),,yes)
$(BUILD)/toolchain: export TOOLCHAIN = $(realpath $(shell command -v $(firstword $(MPICC)))) \
    $(wordlist 2,99,$(MPICC)) $(shell $(MPICC) --version | head -n 1) \
    $(LANGUAGE) $(CPPFLAGS) $(CFLAGS) $(WIDE_KERNEL_FLAGS) $(LDFLAGS) $(LIBS)
$(BUILD)/toolchain: $(if $(IS_PLAIN_INSTALL),,always) | $(EXTRAS)
	@mkdir -p $(@D)
	@printenv TOOLCHAIN | cmp -s - $@ || printenv TOOLCHAIN > $@

$(BUILD)/%.o: %.c $(BUILD)/toolchain
	@mkdir -p $(@D)
	$(COMPILE) $(KERNEL_FLAGS) -MD -MP -c $< -o $@

# Only a kernel's own file is built for its instruction set; the choice is made at run time.
ifneq ($(filter x86_64%,$(shell $(MPICC) -dumpmachine)),)
FLAGS_avx2 := -mavx2 -mfma $(WIDE_KERNEL_FLAGS)
FLAGS_avx512 := -mavx512f -mavx512dq -mfma $(WIDE_KERNEL_FLAGS)
endif
$(BUILD)/src/kernels/%.o: KERNEL_FLAGS = -ffp-contract=fast -fno-math-errno $(FLAGS_$(basename $(@F)))

$(BUILD)/core.a: $(CORE_OBJECTS)
	@rm -f $@
	@$(AR) rcs $@ $^

$(BUILD)/ardent: $(CLI_OBJECTS) $(BUILD)/core.a
	$(LINK) $^ $(LIBS) -o $@

$(BUILD)/libardent.so: $(CORE_OBJECTS) src/api/exports.map
	$(LINK) -shared -Wl,-soname,$(SONAME),--version-script=src/api/exports.map $(CORE_OBJECTS) $(LIBS) -o $@

# The man page takes its options from the manual's table.
$(BUILD)/ardent.1: docs/ardent.1 docs/reference/options.md
	@mkdir -p $(@D)
	sed -nE '/^\| `--/{s/\[([^]]*)\]\([^)]*\)/\1/g; s/\\\|/\\[ba]/g; s/`//g; s/-/\\-/g; s/^\| ([^|]*) \|([^|]*)\|([^|]*)\| (.*) \|$$/.TP\n.B \1\n\4.\nDefault:\2(for\3)/; s/ \)$$/)./; p}' \
	    docs/reference/options.md | sed -e '/^.SH OPTIONS/r /dev/stdin' -e 's/@VERSION@/$(VERSION)/' $< > $@

ROOT = $(DESTDIR)$(PREFIX)
BUILD_JOBS := jobs/demo.sh jobs/packages.sh jobs/conda-extras.sh jobs/environment.yml
PROGRAM_FILES := bin/ardent lib/$(SONAME) lib/libardent.so lib/pkgconfig/ardent.pc \
    include/ardent.h share/man/man1/ardent.1

install: all $(BUILD)/ardent.1
	install -D $(BUILD)/ardent '$(ROOT)/bin/ardent'
	install -D $(BUILD)/libardent.so '$(ROOT)/lib/$(SONAME)'
	ln -sf $(SONAME) '$(ROOT)/lib/libardent.so'
	install -Dm644 include/ardent.h '$(ROOT)/include/ardent.h'
	install -Dm644 $(BUILD)/ardent.1 '$(ROOT)/share/man/man1/ardent.1'
	install -D -t '$(ROOT)/share/ardent/jobs' $(filter-out $(BUILD_JOBS),$(wildcard jobs/*))
	install -Dm644 -t '$(ROOT)/share/ardent/configs' configs/*
	find docs -type f ! -name ardent.1 -exec install -Dm644 {} '$(ROOT)/share/ardent/{}' \;
	printf 'prefix=%s\nrelease=%s\n' "$$(realpath -ms '$(PREFIX)' | sed 's/ /\\ /g')" $(VERSION) | \
	    cat - src/api/ardent.pc | install -Dm644 /dev/stdin '$(ROOT)/lib/pkgconfig/ardent.pc'

uninstall:
	rm -f $(foreach file,$(PROGRAM_FILES),'$(ROOT)/$(file)')
	rm -rf '$(ROOT)/share/ardent'

dist:
	@mkdir -p $(BUILD)
	tar -czf $(BUILD)/ardent-$(VERSION).tar.gz --sort=name --owner=0 --group=0 --exclude=__pycache__ --exclude=shipped \
	    --transform 's,^,ardent-$(VERSION)/,S' Makefile README.md pyproject.toml .clang-format .clang-tidy \
	    configs docs include jobs src tests

clean:
	rm -rf $(BUILD)

include tests/tests.mk
-include $(OBJECTS:.o=.d)
