// Tiling written as classes. They are tried in order of priority, until one is capable of the case.
#pragma once
#include <map>

#include "registration.h"
#include "shapes.h"
#include "utilities.h"

namespace Ops::Base {

class TilingBaseClass {
public:
    explicit TilingBaseClass(gert::TilingContext* context) : context_(context) {}
    virtual ~TilingBaseClass() = default;
    virtual void Reset(gert::TilingContext* context) { context_ = context; }

    // GRAPH_PARAM_INVALID passes the case on to the next class.
    ge::graphStatus DoTiling() {
        using Self = TilingBaseClass;
        for (auto step : {&Self::GetShapeAttrsInfo, &Self::GetPlatformInfo, &Self::Accept, &Self::DoOpTiling,
                          &Self::DoLibApiTiling, &Self::GetWorkspaceSize, &Self::PostTiling}) {
            if (const ge::graphStatus status = (this->*step)()) return status;
        }
        return context_->SetTilingKey(GetTilingKey());
    }

protected:
    virtual bool IsCapable() = 0;
    virtual ge::graphStatus GetPlatformInfo() = 0;
    virtual ge::graphStatus GetShapeAttrsInfo() = 0;
    virtual ge::graphStatus DoOpTiling() = 0;
    virtual ge::graphStatus DoLibApiTiling() = 0;
    virtual uint64_t GetTilingKey() const = 0;
    virtual ge::graphStatus GetWorkspaceSize() = 0;
    virtual ge::graphStatus PostTiling() = 0;
    virtual void DumpTilingInfo() {}

    gert::TilingContext* context_;
    uint32_t blockDim_ = 0;
    uint64_t workspaceSize_ = 0, tilingKey_ = 0;

private:
    ge::graphStatus Accept() { return IsCapable() ? ge::GRAPH_SUCCESS : ge::GRAPH_PARAM_INVALID; }
};

}  // namespace Ops::Base

namespace Ops::Math::OpTiling {

using Base::TilingBaseClass;

class TilingRegistry {
public:
    static TilingRegistry& GetInstance() {
        static TilingRegistry instance;
        return instance;
    }
    template <typename Class>
    bool Add(int32_t priority) {
        byPriority[priority] = [](gert::TilingContext* context) { return Class(context).DoTiling(); };
        return true;
    }
    ge::graphStatus DoTilingImpl(gert::TilingContext* context) {
        for (const auto& [priority, tile] : byPriority) {
            if (const ge::graphStatus status = tile(context); status != ge::GRAPH_PARAM_INVALID) return status;
        }
        return ge::GRAPH_FAILED;
    }

private:
    std::map<int32_t, tx::TilingFunction> byPriority;
};

}  // namespace Ops::Math::OpTiling

#define REGISTER_OPS_TILING_TEMPLATE(name, Class, priority) \
    static const bool TX_UNIQUE(txTemplate, __COUNTER__) =  \
        ::Ops::Math::OpTiling::TilingRegistry::GetInstance().Add<Class>(priority)
#define REGISTER_TILING_TEMPLATE(name, Class, priority) REGISTER_OPS_TILING_TEMPLATE(name, Class, priority)
