# Names all the missing system libraries at once, with their packages. Whoever installs with pip
# sees nothing else of the build. Each library then finds what it links.
set(missing "")

# lamina_need(HEADER PACKAGE): the header that Debian has in that package.
function(lamina_need header package)
  string(MAKE_C_IDENTIFIER "LAMINA_FOLDER_OF_${header}" variable)
  find_path(${variable} ${header} PATH_SUFFIXES openblas)
  mark_as_advanced(${variable})
  if(NOT ${variable})
    set(missing "${missing} ${package}" PARENT_SCOPE)
  endif()
endfunction()

lamina_need(fmt/core.h libfmt-dev)
lamina_need(hwy/highway.h libhwy-dev)
lamina_need(lapack.h liblapacke-dev)
lamina_need(openblas_config.h libopenblas-dev)
lamina_need(simdjson.h libsimdjson-dev)
lamina_need(sleef.h libsleef-dev)
lamina_need(xxhash.h libxxhash-dev)

if(missing)
  message(FATAL_ERROR "Lamina needs system libraries that are missing. On Debian or Ubuntu, run\n"
                      "  sudo apt-get install${missing}\n"
                      "and elsewhere install their equivalents. Then try again.")
endif()
unset(missing)
