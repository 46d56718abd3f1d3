// Which sanitizers this file is compiled with, in the same terms for GCC and clang.
#pragma once

#ifdef __has_feature
#define LAMINA_HAS_FEATURE(name) __has_feature(name)
#else
#define LAMINA_HAS_FEATURE(name) 0
#endif

#if defined(__SANITIZE_ADDRESS__) || LAMINA_HAS_FEATURE(address_sanitizer)
#define LAMINA_ADDRESS_SANITIZER
#endif
#if defined(__SANITIZE_THREAD__) || LAMINA_HAS_FEATURE(thread_sanitizer)
#define LAMINA_THREAD_SANITIZER
#endif
