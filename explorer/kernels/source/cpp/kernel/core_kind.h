// Which kind of core runs the code. It is included after the precompiled header, because it depends on the kernel.
#pragma once

#if TX_CUBE_CORES && TX_VECTOR_CORES
#define g_coreType (::tx::launch.isCube ? ::AscendC::AIC : ::AscendC::AIV)
#elif TX_CUBE_CORES
constexpr int32_t g_coreType = AscendC::AIC;
#define __DAV_CUBE__ 1
#define __DAV_C220_CUBE__ 1
#else
constexpr int32_t g_coreType = AscendC::AIV;
#endif
