// What a host function is given, and what it gives back.
#pragma once
#include <cstdint>

#include "../common/platform.h"
#include "../common/support.h"
#include "graph.h"

namespace gert {

class ContinuousVector {
public:
    size_t GetSize() const { return size; }
    const void* GetData() const { return data; }

    const void* data;
    size_t size;
};

template <typename T>
class TypedContinuousVector : public ContinuousVector {
public:
    const T* GetData() const { return static_cast<const T*>(data); }
};

// An integer attribute is an int64_t, a real one a float, and a list a ContinuousVector.
class RuntimeAttrs {
public:
    template <typename T>
    const T* GetAttrPointer(size_t index) const {
        if (index >= count) tx::Answer("wants_attribute\t%lu", index);
        return index < count ? static_cast<const T*>(values[index]) : nullptr;
    }
    const int64_t* GetInt(size_t index) const { return GetAttrPointer<int64_t>(index); }
    const float* GetFloat(size_t index) const { return GetAttrPointer<float>(index); }
    const bool* GetBool(size_t index) const { return GetAttrPointer<bool>(index); }
    const char* GetStr(size_t index) const { return GetAttrPointer<char>(index); }
    auto GetListInt(size_t index) const { return GetAttrPointer<TypedContinuousVector<int64_t>>(index); }
    auto GetListFloat(size_t index) const { return GetAttrPointer<TypedContinuousVector<float>>(index); }
    auto GetListBool(size_t index) const { return GetAttrPointer<TypedContinuousVector<bool>>(index); }
    size_t GetAttrNum() const { return count; }

    const void* values[64];
    size_t count;
};

class TilingData {
public:
    void* GetData() { return bytes; }
    size_t GetCapacity() const { return sizeof(bytes); }
    size_t GetDataSize() const { return size; }
    void SetDataSize(size_t count) { size = count; }
    template <typename T>
    ge::graphStatus Append(const T* items, size_t count) {
        if (count > (sizeof(bytes) - size) / sizeof(T)) return ge::GRAPH_FAILED;
        __builtin_memcpy(bytes + size, items, count * sizeof(T));
        size += count * sizeof(T);
        return ge::GRAPH_SUCCESS;
    }
    template <typename T>
    ge::graphStatus Append(const T& item) {
        return Append(&item, 1);
    }

    size_t size;
    alignas(16) uint8_t bytes[65536];
};

// Which of the tensors that are present belong to one input or output of the definition.
struct AnchorInstanceInfo {
    size_t GetInstanceStart() const { return start; }
    size_t GetInstanceNum() const { return count; }

    size_t start, count;
};

}  // namespace gert

namespace tx {

struct Tensors {
    static constexpr size_t MOST = 256;
    gert::Tensor* items[MOST];
    size_t count;

    gert::Tensor* At(size_t index) const { return index < count ? items[index] : nullptr; }
    gert::Tensor* Declared(size_t definitionIndex, size_t within = 0) const {
        for (size_t i = 0; i < count; ++i) {
            if (items[i]->definitionIndex == definitionIndex && within-- == 0) return items[i];
        }
        return nullptr;
    }
    const gert::AnchorInstanceInfo* Instances(size_t definitionIndex) const {
        auto* found = new gert::AnchorInstanceInfo{};
        for (size_t i = 0; i < count; ++i) {
            found->start += items[i]->definitionIndex < definitionIndex;
            found->count += items[i]->definitionIndex == definitionIndex;
        }
        return found;
    }
};

// One call of the operator.
struct Node {
    const char* name;
    Tensors inputs, outputs;
    gert::RuntimeAttrs attributes;
    gert::TilingData tiling;
    uint64_t blockDim, tilingKey;
    size_t workspaces[16];
    void* compileInfo;
};
extern Node node;

inline const gert::StorageShape* ShapeOf(const gert::Tensor* tensor) { return tensor ? &tensor->shape : nullptr; }
inline gert::Shape* ExtentsOf(gert::Tensor* tensor) { return tensor ? &tensor->shape.MutableStorageShape() : nullptr; }

}  // namespace tx

namespace gert {

class ComputeNodeInfo {
public:
    const char* GetNodeName() const { return tx::node.name; }
    const char* GetNodeType() const { return tx::node.name; }
    const RuntimeAttrs* GetAttrs() const { return &tx::node.attributes; }
    size_t GetInputsNum() const { return tx::node.inputs.count; }
    size_t GetOutputsNum() const { return tx::node.outputs.count; }
    const AnchorInstanceInfo* GetInputInstanceInfo(size_t index) const { return tx::node.inputs.Instances(index); }
    const AnchorInstanceInfo* GetOutputInstanceInfo(size_t index) const { return tx::node.outputs.Instances(index); }
};

// A plain index counts the tensors that are present. The Optional, Required and Dynamic forms count the definition's.
class ExtendedKernelContext : public ComputeNodeInfo {
public:
    const ComputeNodeInfo* GetComputeNodeInfo() const { return this; }
    const AnchorInstanceInfo* GetIrInputInstanceInfo(size_t index) const { return GetInputInstanceInfo(index); }
    const AnchorInstanceInfo* GetIrOutputInstanceInfo(size_t index) const { return GetOutputInstanceInfo(index); }
    size_t GetComputeNodeInputNum() const { return tx::node.inputs.count; }
    size_t GetComputeNodeOutputNum() const { return tx::node.outputs.count; }
    const Tensor* GetInputDesc(size_t index) const { return tx::node.inputs.At(index); }
    const Tensor* GetOutputDesc(size_t index) const { return tx::node.outputs.At(index); }
    const Tensor* GetOptionalInputDesc(size_t index) const { return tx::node.inputs.Declared(index); }
    const Tensor* GetRequiredInputDesc(size_t index) const { return tx::node.inputs.Declared(index); }
    const Tensor* GetDynamicInputDesc(size_t index, size_t within) const {
        return tx::node.inputs.Declared(index, within);
    }
    const Tensor* GetInputTensor(size_t index) const { return GetInputDesc(index); }
    const Tensor* GetOptionalInputTensor(size_t index) const { return GetOptionalInputDesc(index); }
    const Tensor* GetRequiredInputTensor(size_t index) const { return GetOptionalInputDesc(index); }
    const Tensor* GetDynamicInputTensor(size_t index, size_t within) const {
        return GetDynamicInputDesc(index, within);
    }
    fe::PlatFormInfos* GetPlatformInfo() const { return &tx::platform; }
};

class TilingContext : public ExtendedKernelContext {
public:
    const StorageShape* GetInputShape(size_t index) const { return tx::ShapeOf(GetInputDesc(index)); }
    const StorageShape* GetOutputShape(size_t index) const { return tx::ShapeOf(GetOutputDesc(index)); }
    const StorageShape* GetOptionalInputShape(size_t index) const { return tx::ShapeOf(GetOptionalInputDesc(index)); }
    const StorageShape* GetRequiredInputShape(size_t index) const { return GetOptionalInputShape(index); }
    const StorageShape* GetDynamicInputShape(size_t index, size_t within) const {
        return tx::ShapeOf(GetDynamicInputDesc(index, within));
    }

    template <typename T>
    T* GetTilingData() {
        tx::Answer("struct\t%s", tx::NameOf<T>());
        if (sizeof(T) > tx::node.tiling.GetCapacity()) return nullptr;
        tx::node.tiling.size = sizeof(T);
        return static_cast<T*>(tx::node.tiling.GetData());
    }
    TilingData* GetRawTilingData() { return &tx::node.tiling; }
    template <typename T = void>
    const T* GetCompileInfo() const {
        return static_cast<const T*>(tx::node.compileInfo);
    }
    size_t* GetWorkspaceSizes(size_t) { return tx::node.workspaces; }
    uint32_t GetBlockDim() const { return tx::node.blockDim; }
    uint64_t GetTilingKey() const { return tx::node.tilingKey; }

    ge::graphStatus SetBlockDim(uint32_t cores) {
        tx::node.blockDim = cores;
        return ge::GRAPH_SUCCESS;
    }
    ge::graphStatus SetTilingKey(uint64_t key) {
        tx::node.tilingKey = key;
        return ge::GRAPH_SUCCESS;
    }
    ge::graphStatus SetSimdNumBlocks(uint32_t cores) { return SetBlockDim(cores); }
    uint32_t GetSimdNumBlocks() const { return GetBlockDim(); }
    int32_t GetDeterministic() const { return 0; }

    // These do not change what is traced.
    ge::graphStatus SetScheduleMode(uint32_t) { return ge::GRAPH_SUCCESS; }
    ge::graphStatus SetLocalMemorySize(uint32_t) { return ge::GRAPH_SUCCESS; }
    ge::graphStatus SetDynUBufSize(uint32_t) { return ge::GRAPH_SUCCESS; }
};

class TilingParseContext : public ExtendedKernelContext {
public:
    template <typename T>
    T* GetCompiledInfo() const {
        return static_cast<T*>(tx::node.compileInfo);
    }
};

class InferShapeContext : public ExtendedKernelContext {
public:
    const Shape* GetInputShape(size_t index) const { return tx::ExtentsOf(tx::node.inputs.At(index)); }
    const Shape* GetOptionalInputShape(size_t index) const { return GetDynamicInputShape(index, 0); }
    const Shape* GetRequiredInputShape(size_t index) const { return GetDynamicInputShape(index, 0); }
    const Shape* GetDynamicInputShape(size_t index, size_t within) const {
        return tx::ExtentsOf(tx::node.inputs.Declared(index, within));
    }
    Shape* GetOutputShape(size_t index) { return tx::ExtentsOf(tx::node.outputs.At(index)); }
};

template <typename T>
class Range {
public:
    T* GetMin() const { return low; }
    T* GetMax() const { return high; }
    void SetMin(T* value) { low = value; }
    void SetMax(T* value) { high = value; }

private:
    T *low = nullptr, *high = nullptr;
};

// Shapes are always known, so a function that takes this context is compiled and never called.
class InferShapeRangeContext : public ExtendedKernelContext {
public:
    const Range<Shape>* GetInputShapeRange(size_t index) const;
    const Range<Shape>* GetOptionalInputShapeRange(size_t index) const;
    Range<Shape>* GetOutputShapeRange(size_t index);
};

class InferDataTypeContext : public ExtendedKernelContext {
public:
    ge::DataType GetInputDataType(size_t index) const { return TypeOf(GetInputDesc(index)); }
    ge::DataType GetOutputDataType(size_t index) const { return TypeOf(GetOutputDesc(index)); }
    ge::DataType GetOptionalInputDataType(size_t index) const { return GetDynamicInputDataType(index, 0); }
    ge::DataType GetRequiredInputDataType(size_t index) const { return GetDynamicInputDataType(index, 0); }
    ge::DataType GetDynamicInputDataType(size_t index, size_t within) const {
        return TypeOf(GetDynamicInputDesc(index, within));
    }
    ge::graphStatus SetOutputDataType(size_t index, ge::DataType type) {
        if (!GetOutputDesc(index)) return ge::GRAPH_FAILED;
        tx::node.outputs.At(index)->type = type;
        return ge::GRAPH_SUCCESS;
    }

private:
    static ge::DataType TypeOf(const Tensor* tensor) { return tensor ? tensor->type : ge::DT_UNDEFINED; }
};

}  // namespace gert
