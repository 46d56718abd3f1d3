// The codes of PEP 3118 that stand for a type without parameters.
#pragma once

#include "tree/words.hpp"

namespace lamina {

/// The first code of a type is the one that is written.
inline constexpr auto kFormatCodes = std::to_array<Word>({
    {"?", LAM_TAG_BOOL},
    {"b", LAM_TAG_INT8},
    {"h", LAM_TAG_INT16},
    {"i", LAM_TAG_INT32},
    {"q", LAM_TAG_INT64},
    {"B", LAM_TAG_UINT8},
    {"H", LAM_TAG_UINT16},
    {"I", LAM_TAG_UINT32},
    {"Q", LAM_TAG_UINT64},
    {"e", LAM_TAG_FLOAT16},
    {"f", LAM_TAG_FLOAT32},
    {"d", LAM_TAG_FLOAT64},
    {"Ze", LAM_TAG_COMPLEX32},
    {"Zf", LAM_TAG_COMPLEX64},
    {"Zd", LAM_TAG_COMPLEX128},
    {"F", LAM_TAG_COMPLEX64},
    {"D", LAM_TAG_COMPLEX128},
    {"P", LAM_TAG_UINT64},
});

}  // namespace lamina
