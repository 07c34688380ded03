// The kernel interface of Ascend C, as calls that describe what they touch. It is precompiled once.
#pragma once
#include <algorithm>
#include <cfloat>
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <limits>
#include <type_traits>

#include "../common/template_arguments.h"
#include "../common/tiling_definition.h"
#include "macros.h"

#include "acl.h"
#include "copies.h"
#include "elementwise.h"
#include "launch.h"
#include "queues.h"
#include "reductions.h"

namespace AscendC {
using ::printf;
#define PRINTF printf
}  // namespace AscendC
