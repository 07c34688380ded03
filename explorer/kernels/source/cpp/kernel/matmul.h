// The Matmul API, for ND matrices in GM. Its work is traced on the core that asks for it.
#pragma once
#include "launch.h"
#include "matmul_blocks.h"
#include "matmul_config.h"
#include "queues.h"

namespace tx {

// Any argument of a call that is not modelled.
struct AnyArgument {
    AnyArgument() {}
    template <typename T>
    AnyArgument(const T&) {}
};

// The first thing about a Matmul object that is not modelled, or null. header_texts.py has words for the codes.
template <typename A, typename B, typename C, typename Bias, typename Callbacks>
constexpr const char* MatmulLack(const MatmulConfig& config) {
    constexpr Type in = TYPE<typename A::T>, out = TYPE<typename C::T>;
    const auto isFloat = [](Type type) { return type >= Type::float16 && type <= Type::float32; };
    const auto isRows = [](CubeFormat format) { return format == CubeFormat::ND || format == CubeFormat::ND_ALIGN; };
    if (A::format == CubeFormat::NZ || B::format == CubeFormat::NZ) return "matmul_nz_input";
    if (C::format == CubeFormat::NZ) return "matmul_nz_output";
    if (A::format != CubeFormat::ND || B::format != CubeFormat::ND || !isRows(C::format)) return "Matmul<CubeFormat>";
    if (A::layout != LayoutMode::NONE || B::layout != LayoutMode::NONE) return "Matmul<LayoutMode>";
    if (A::ibShare && B::ibShare) return "Matmul<IBSHARE>";
    if (C::pos != AscendC::TPosition::GM && SpaceOf(C::pos) != Space::UB) return "matmul_cube_output";
    if (in == Type::int4) return "Matmul<int4b_t>";
    if (in != TYPE<typename B::T> || !(in == Type::int8 ? out == Type::int32 : isFloat(in) && isFloat(out)))
        return "matmul_quantised";
    if (!Callbacks::IS_EMPTY) return "MatmulCallBackFunc";
    if (config.scheduleType == ScheduleType::OUTER_PRODUCT) return "ScheduleType::OUTER_PRODUCT";
    if (config.isPartialOutput) return "MatmulConfig::isPartialOutput";
    if (config.isEnableChannelSplit) return "MatmulConfig::isEnableChannelSplit";
    if (config.enableRelu) return "MatmulConfig::enableRelu";
    if (config.enableMixDualMaster) return "MatmulConfig::enableMixDualMaster";
    if (config.intraBlockPartSum) return "MatmulConfig::intraBlockPartSum";
    return nullptr;
}

// The part of a Matmul object that does not depend on its template arguments.
class MatmulState {
public:
    void SetOrgShape(int m, int n, int k) { SetOrgShape(m, n, k, k); }
    void SetOrgShape(int m, int n, int ka, int kb, int kc = 0) {
        TCubeTiling& tiling = share.tiling;
        tiling.M = m;
        tiling.N = n;
        tiling.Ka = ka;
        tiling.Kb = kb;
        share.pitchOfC = kc;
    }
    void SetSingleShape(int m, int n, int k) { SetTail(m, n, k); }
    void SetTail(int m = -1, int n = -1, int k = -1) {
        if (m != -1) share.tiling.singleCoreM = m;
        if (n != -1) share.tiling.singleCoreN = n;
        if (k != -1) share.tiling.singleCoreK = k;
    }
    void DisableBias() { share.hasBias = false; }
    void ClearBias() { DisableBias(); }
    void End() { next = 0; }

    // Without `sync`, one call starts all blocks. Each is then computed when GetTensorC asks for it.
    template <bool sync = true>
    bool Iterate(bool enPartialSum = false, TX_HERE) {
        if (sync || !isClient) return Advance("Iterate", enPartialSum, here);
        if (enPartialSum) Unsupported("Iterate<false>(enPartialSum)", here);
        Start("Iterate", here);
        current = share;
        isAsynchronous = true;
        next = 0;
        return true;
    }
    void WaitIterateAll() {}
    void WaitGetTensorC() {}

    // The library's own use of these is not traced.
    void SetWorkspace(AnyArgument, AnyArgument = {}) {}
    void SetLocalWorkspace(AnyArgument) {}
    void SetSubBlockIdx(uint8_t) {}

    void SetHF32(bool enable = false, int32_t = 0, TX_HERE) {
        if (enable) Unsupported("SetHF32", here);
    }
#define TX_NOT_MODELLED(Name)                                                                           \
    template <bool = true, bool = false>                                                                \
    void Name(AnyArgument = {}, AnyArgument = {}, AnyArgument = {}, AnyArgument = {}, AnyArgument = {}, \
              AnyArgument = {}, AnyArgument = {}, AnyArgument = {}, AnyArgument = {}, TX_HERE) {        \
        Unsupported(#Name, here);                                                                       \
    }
    TX_NOT_MODELLED(IterateBatch)
    TX_NOT_MODELLED(IterateNBatch)
    TX_NOT_MODELLED(SetBatchNum)
    TX_NOT_MODELLED(SetQuantScalar)
    TX_NOT_MODELLED(SetQuantVector)
    TX_NOT_MODELLED(SetAntiQuantScalar)
    TX_NOT_MODELLED(SetAntiQuantVector)
    TX_NOT_MODELLED(SetSparseIndex)
#undef TX_NOT_MODELLED

    // After REGIST_MATMUL_OBJ, a vector core has its cube core do the work.
    void Register() { isClient = !launch.isCube; }

protected:
    void SetInput(Matrix& matrix, const Matrix& given) {
        matrix = given;
        if (!isAsynchronous) next = 0;
    }

    void Fix(const MatmulApiStaticTiling& fixed) {
        TCubeTiling& tiling = share.tiling;
        const auto replace = [](int32_t& field, int32_t value) { field = value > 0 ? value : field; };
        replace(tiling.singleCoreM, fixed.singleCoreM);
        replace(tiling.singleCoreN, fixed.singleCoreN);
        replace(tiling.singleCoreK, fixed.singleCoreK);
        replace(tiling.baseM, fixed.baseM);
        replace(tiling.baseN, fixed.baseN);
        replace(tiling.baseK, fixed.baseK);
        hasTiling = true;
        knowsOrder = false;
    }

    void WriteBlock(const char* call, MatrixTarget target, const Here& here) {
        if (IsIdle()) return;
        Begin(call, Pipe::S, here);
        if (isAsynchronous) {
            Require(next < current.BlockCount(), ApiRule::OneResultPerBlock, here);
            // These blocks come packed from a workspace.
            target.isSequential |= !target.inGm;
            MultiplyNext(false);
            Begin(call, Pipe::S, here);
        }
        Require(block.rows > 0, ApiRule::IterateFirst, here);
        if (!knowsOrder && target.isSequential && current.BlockRows() > 1 && current.BlockColumns() > 1)
            Unsupported("matmul_sequential_write", here);
        current.Write(block, sums, target);
    }

    void WriteAll(const MatrixTarget& target, const Here& here) {
        for (next = 0; Advance("IterateAll", false, here);) WriteBlock("IterateAll", target, here);
    }

    Share share{};
    bool hasTiling = false;

private:
    // In a mixed kernel, cube instructions do nothing on a vector core.
    bool IsIdle() const { return launch.isMixed && !launch.isCube && !isClient; }

    void Start(const char* call, const Here& here) const {
        Require(hasTiling, ApiRule::TilingFirst, here);
        Begin(call, Pipe::S, here);
        share.CheckShapes();
    }

    void MultiplyNext(bool addsToSums) {
        block = current.BlockAt(next++);
        sums = current.Sums();
        current.Multiply(block, sums, addsToSums);
    }

    bool Advance(const char* call, bool addsToSums, const Here& here) {
        if (IsIdle()) return false;
        if (std::exchange(isAsynchronous, false)) next = 0;
        Start(call, here);
        if (next >= share.BlockCount()) {
            next = 0;
            return false;
        }
        current = share;
        MultiplyNext(addsToSums);
        return true;
    }

    // The settings under which `block` was computed.
    Share current{};
    Block block{};
    Pointer sums;
    int64_t next = 0;
    bool isClient = false, isAsynchronous = false, knowsOrder = true;
};

// The arguments of REGIST_MATMUL_OBJ: objects, each with or without a pointer to its tiling after it.
inline void RegisterMatmuls(const Here&) {}
template <typename Object, typename... Rest>
void RegisterMatmuls(const Here& here, Object& object, Rest&&... rest);

template <typename Object, typename Next, typename... Rest>
void RegisterWithNext(const Here& here, Object& object, Next&& next, Rest&&... rest) {
    if constexpr (std::is_base_of_v<MatmulState, std::decay_t<Next>>) {
        RegisterMatmuls(here, next, rest...);
    } else {
        object.Init(next, nullptr, here);
        RegisterMatmuls(here, rest...);
    }
}

template <typename Object, typename... Rest>
void RegisterMatmuls(const Here& here, Object& object, Rest&&... rest) {
    object.Register();
    if constexpr (sizeof...(Rest) > 0) RegisterWithNext(here, object, rest...);
}

}  // namespace tx

namespace AscendC {

template <typename A, typename B, typename C, typename Bias = C, const auto& CONFIG = CFG_NORM,
          typename Callbacks = MatmulCallBackFunc<>>
class MatmulImpl : public tx::MatmulState {
    using In = typename A::T;
    using Out = typename C::T;
    static constexpr bool IS_STATIC = std::is_same_v<std::decay_t<decltype(CONFIG)>, MatmulApiStaticTiling>;

public:
    void Init(const TCubeTiling* tiling, TPipe* = nullptr, TX_HERE) {
        if (const char* lack = tx::MatmulLack<A, B, C, Bias, Callbacks>(tx::ConfigOf(CONFIG)))
            tx::Unsupported(lack, here);
        const bool inGm = reinterpret_cast<uint64_t>(tiling) >> tx::REGION_BITS;
        if (tiling) share.tiling = inGm ? tx::ReadConstant<TCubeTiling>(tiling) : *tiling;
        hasTiling |= tiling != nullptr;
        if constexpr (IS_STATIC) Fix(CONFIG);
    }

    void SetTensorA(const GlobalTensor<In>& a, bool isTransposed = false) {
        SetInput(share.a, {a.at, tx::TYPE<In>, isTransposed});
    }
    void SetTensorB(const GlobalTensor<typename B::T>& b, bool isTransposed = false) {
        SetInput(share.b, {b.at, tx::TYPE<In>, isTransposed});
    }
    void SetBias(const GlobalTensor<typename Bias::T>& bias) {
        SetInput(share.bias, {bias.at, tx::TYPE<typename Bias::T>, false});
        share.hasBias = tx::ConfigOf(CONFIG).enableSetBias;
    }
    void SetTensorA(const LocalTensor<In>&, bool = false, TX_HERE) { tx::Unsupported("SetTensorA(LocalTensor)", here); }
    void SetTensorB(const LocalTensor<typename B::T>&, bool = false, TX_HERE) {
        tx::Unsupported("SetTensorB(LocalTensor)", here);
    }
    void SetBias(const LocalTensor<typename Bias::T>&, TX_HERE) { tx::Unsupported("SetBias(LocalTensor)", here); }

    template <bool sync = true>
    void GetTensorC(const GlobalTensor<Out>& c, uint8_t enAtomic = 0, bool enSequentialWrite = false, TX_HERE) {
        WriteBlock("GetTensorC", Target(c.at, true, enAtomic, enSequentialWrite), here);
    }
    template <bool sync = true>
    void GetTensorC(const LocalTensor<Out>& c, uint8_t enAtomic = 0, bool enSequentialWrite = false, TX_HERE) {
        if (enAtomic) tx::Unsupported("GetTensorC(LocalTensor, enAtomic)", here);
        WriteBlock("GetTensorC", Target(c.at, false, 0, enSequentialWrite), here);
    }
    template <bool sync = true>
    void GetTensorC(const GlobalTensor<Out>&, const LocalTensor<Out>&, uint8_t = 0, bool = false, TX_HERE) {
        tx::Unsupported("GetTensorC(GlobalTensor, LocalTensor)", here);
    }
    template <bool sync = true>
    GlobalTensor<Out> GetTensorC(uint8_t = 0, bool = false, TX_HERE) {
        tx::Unsupported("GetTensorC()", here);
        return {};
    }

    template <bool sync = true>
    void IterateAll(const GlobalTensor<Out>& c, uint8_t enAtomic = 0, bool enSequentialWrite = false,
                    bool waitIterateAll = false, bool fakeMsg = false, TX_HERE) {
        if (fakeMsg) tx::Unsupported("IterateAll(fakeMsg)", here);
        WriteAll(Target(c.at, true, enAtomic, enSequentialWrite), here);
    }
    template <bool sync = true>
    void IterateAll(const LocalTensor<Out>& c, uint8_t enAtomic = 0, TX_HERE) {
        if (enAtomic) tx::Unsupported("IterateAll(LocalTensor, enAtomic)", here);
        WriteAll(Target(c.at, false, 0, false), here);
    }

private:
    static tx::MatrixTarget Target(const tx::Pointer& at, bool inGm, uint8_t atomic, bool isSequential) {
        const int64_t rowUnit = C::format == CubeFormat::ND_ALIGN ? tx::BLOCK_BYTES / sizeof(Out) : 1;
        return {at, tx::TYPE<Out>, inGm, isSequential, atomic, rowUnit};
    }
};

template <typename A, typename B, typename C, typename Bias = C, const auto& CONFIG = CFG_NORM,
          typename Callbacks = MatmulCallBackFunc<>>
using Matmul = MatmulImpl<A, B, C, Bias, CONFIG, Callbacks>;

}  // namespace AscendC

namespace matmul = AscendC;
