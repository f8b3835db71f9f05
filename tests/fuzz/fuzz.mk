# make fuzz: libFuzzer on the parsers that are ours, each for FUZZ_SECONDS on one core.
# An input that breaks one is saved in $(BUILD)/fuzz/; mend the parser and keep it as a test.

FUZZ_CC ?= clang
FUZZ_SECONDS ?= 120
FUZZERS := text npy_header
FUZZ_BASE := $(addprefix src/base/,error.c log.c machine.c pool.c text.c)

$(BUILD)/fuzz/text: $(wildcard src/io/formats/text_*.c)
$(BUILD)/fuzz/npy_header: src/io/formats/npy_header.c

$(FUZZERS:%=$(BUILD)/fuzz/%): $(BUILD)/fuzz/%: tests/fuzz/%.c $(FUZZ_BASE) $(wildcard src/io/formats/*.h)
	@mkdir -p $@.corpus
	$(FUZZ_CC) $(LANGUAGE) $(SANITIZE) -fsanitize=fuzzer $(filter %.c,$^) -lcsv -lz -lm -o $@

.PHONY: fuzz
fuzz: $(FUZZERS:%=fuzz/%)

fuzz/%: $(BUILD)/fuzz/%
	$< -max_total_time=$(FUZZ_SECONDS) -max_len=2048 -timeout=10 -dict=tests/fuzz/$*.dict \
	    -artifact_prefix=$<- $<.corpus
