// The host interface of an operator: definition, shape inference and tiling. It is precompiled once.
#pragma once
#include <sys/types.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <functional>
#include <limits>
#include <map>
#include <memory>
#include <numeric>
#include <set>
#include <string>
#include <unordered_map>
#include <vector>

#include "../common/matmul_tilers.h"
#include "../common/row_tilers.h"
#include "../common/secure_c.h"
#include "../common/template_arguments.h"
#include "../common/tiling_definition.h"
#include "context.h"
#include "image_inputs.h"
#include "logging.h"
#include "reduction_sizes.h"
#include "registration.h"
#include "shapes.h"
#include "tiling_templates.h"
#include "utilities.h"
