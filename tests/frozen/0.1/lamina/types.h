/* All of libtypes. */
#ifndef LAMINA_TYPES_H
#define LAMINA_TYPES_H

#include "lamina/base.h"
#include "lamina/error.h"
#include "lamina/type.h"
#include "lamina/type_apply.h"
#include "lamina/type_build.h"
#include "lamina/type_format.h"
#include "lamina/type_match.h"
#include "lamina/type_serial.h"

#endif
