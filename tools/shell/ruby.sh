# shellcheck shell=bash
# The Ruby gem's stage of tools/test. Source build.sh first.
# shellcheck disable=SC2154  # build.sh sets root and jobs

ruby_folder=$root/build/ruby

# install_gem PREFIX: builds the gem, and installs it against the Lamina there for later commands.
install_gem() {
  rm -rf "$ruby_folder/gems"
  mkdir -p "$ruby_folder"
  export GEM_HOME=$ruby_folder/gems
  gem build --quiet --silent --output "$ruby_folder/lamina.gem" lamina.gemspec
  PKG_CONFIG_PATH=$1/lib/pkgconfig MAKEFLAGS=-j$jobs gem install --local --no-document \
    "$ruby_folder/lamina.gem" -- --enable-system-lamina --enable-werror >&2
}

# Against the libraries of the unit stage, or those installed at $LAMINA_PREFIX.
use_gem() {
  need_packages ruby ruby-dev make 'pkg-config|pkgconf'
  ruby_prefix=${LAMINA_PREFIX:-$ruby_folder/prefix}
  [[ -n ${LAMINA_PREFIX:-} ]] || install_libraries "$ruby_prefix"
  install_gem "$ruby_prefix"
}

write_ruby_signatures() {
  use_gem
  ruby bindings/ruby/tools/signatures.rb >"$ruby_folder/functions.rbs"
  mv "$ruby_folder/functions.rbs" bindings/ruby/sig/
}

# The tidy stage knows only the files that CMake builds.
tidy_extension() {
  local linter flags
  linter=$(find_program "$clang_tidy" clang-tidy)
  mapfile -t flags < <(ruby -e 'puts RbConfig::CONFIG.values_at("rubyhdrdir", "rubyarchhdrdir")' |
    sed 's/^/-isystem/')
  printf '%s\0' bindings/ruby/{ext/lamina,test/probe}/*.c |
    xargs -0 -I{} -P "$jobs" "$linter" --quiet {} -- -std=gnu11 -Wall -Wextra -Wshadow \
      -Wno-unused-parameter "${flags[@]}" -I"$ruby_prefix/include" -Ibindings/ruby/include 2>&1 |
    sed -u '/^[0-9]* warnings\{0,1\} generated\.$/d'
}

build_probe() {
  rm -rf "$ruby_folder/probe"
  mkdir "$ruby_folder/probe"
  ruby -C "$ruby_folder/probe" "$root/bindings/ruby/test/probe/extconf.rb" >/dev/null
  make --silent -C "$ruby_folder/probe" >&2
}

test_ruby() {
  need_packages rubocop ruby-minitest "$clang_tidy"
  local status=0 tests=bindings/ruby/test
  local minitest=(ruby -w -I "$ruby_folder/probe" -e 'require "./#{ARGV.shift}" until ARGV.empty?')
  rubocop --cache false --format simple || status=1
  # Debian has the program only under a versioned name.
  ruby -e 'load Gem.bin_path("rbs", "rbs")' -- -I bindings/ruby/sig validate --silent || status=1
  use_gem
  tidy_extension || status=1
  build_probe
  "${minitest[@]}" "$tests"/*_test.rb </dev/null || status=1
  if [[ -e $ruby_prefix/lib/liblamina-cuda.so ]]; then
    LAMINA_TEST_GPU=1 LAMINA_CUDA_CACHE=${LAMINA_CUDA_CACHE-$root/build/cuda-cache} \
      tests/emulator/run "${minitest[@]}" "$tests"/{device,manual}_test.rb </dev/null || status=1
  else
    say "skipping Ruby's tests on the emulated GPU: Lamina was built without the CUDA toolkit"
  fi
  return "$status"
}
