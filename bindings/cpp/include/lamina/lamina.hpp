// All of Lamina in C++. A program needs to link only the libraries whose parts it uses.
#pragma once

#include "lamina/array.hpp"
#include "lamina/block.hpp"
#include "lamina/builder.hpp"
#include "lamina/container.h"
#include "lamina/device.hpp"
#include "lamina/error.hpp"
#include "lamina/exchange.hpp"
#include "lamina/file.hpp"
#include "lamina/interrupt.hpp"
#include "lamina/make_array.hpp"
#include "lamina/parallel.hpp"
#include "lamina/parts.hpp"
#include "lamina/preview.hpp"
#include "lamina/reader.hpp"
#include "lamina/type.hpp"
#include "lamina/type_of.hpp"
#include "lamina/typed_view.hpp"
#include "lamina/values.hpp"

#if __has_include("lamina/kernels.h")
#include "lamina/eval.hpp"
#include "lamina/expr.hpp"
#include "lamina/expr_functions.hpp"
#include "lamina/function.hpp"
#include "lamina/kernel.hpp"
#include "lamina/select.hpp"
#endif
