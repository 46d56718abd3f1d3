option(LAMINA_FUZZ "Build a libFuzzer program for each fuzz target, as tools/fuzz does" OFF)

if(LAMINA_FUZZ)
  target_compile_options(lamina-types PRIVATE -O1 -fsanitize=fuzzer-no-link)
  target_compile_options(lamina-container PRIVATE -O1 -fsanitize=fuzzer-no-link)
  # Optimising its instrumented loops would take longer than a campaign.
  target_compile_options(lamina-kernels PRIVATE -O0 -fsanitize=fuzzer-no-link
    -fno-sanitize-coverage=trace-cmp,indirect-calls,stack-depth)
endif()
