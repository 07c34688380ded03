// How Python sets up one call of the operator, and runs its host functions.
#include "../host/registration.h"

namespace tx {
Node node{"operator"};
Functions functions;
fe::PlatFormInfos platform;
}  // namespace tx

using tx::functions;
using tx::node;

TX_EXPORT(tx_set_platform) void SetPlatform(const fe::PlatFormInfos* platform) { tx::platform = *platform; }

TX_EXPORT(tx_add_tensor)
void AddTensor(int32_t isOutput, int64_t definitionIndex, int32_t type, int64_t rank, const int64_t* extents,
               const void* data) {
    auto* tensor =
        new gert::Tensor{{}, {}, static_cast<ge::DataType>(type), data, static_cast<size_t>(definitionIndex)};
    for (int64_t axis = 0; axis < rank; ++axis) tensor->shape.MutableStorageShape().AppendDim(extents[axis]);
    tx::Tensors& tensors = isOutput ? node.outputs : node.inputs;
    tensors.items[tensors.count++] = tensor;
}

// `count` is negative unless the attribute is a list.
TX_EXPORT(tx_add_attribute) void AddAttribute(const void* data, int64_t count) {
    const void* value = count < 0 || !data ? data : new gert::ContinuousVector{data, static_cast<size_t>(count)};
    node.attributes.values[node.attributes.count++] = value;
}

TX_EXPORT(tx_infer) void Infer() {
    gert::InferDataTypeContext types;
    gert::InferShapeContext shapes;
    if (functions.inferType) functions.inferType(&types);
    if (functions.inferShape) tx::Answer("infers_shapes");
    for (size_t i = 0; i < node.outputs.count; ++i) tx::ExtentsOf(node.outputs.At(i))->txIsBlank = true;
    const bool hasShapes = functions.inferShape && functions.inferShape(&shapes) == ge::GRAPH_SUCCESS;
    for (size_t i = 0; i < node.outputs.count; ++i) {
        gert::Shape& shape = *tx::ExtentsOf(node.outputs.At(i));
        const size_t rank = shape.GetDimNum() <= gert::Shape::kMaxDimNum ? shape.GetDimNum() : 0;
        tx::Answer("inferred\t%d\t%d\t%s", node.outputs.At(i)->type, hasShapes && (rank || !shape.txIsBlank),
                   tx::Hex(&shape[0], rank * sizeof(int64_t)));
    }
}

TX_EXPORT(tx_tile) void Tile() {
    gert::TilingParseContext parsing;
    gert::TilingContext context;
    if (functions.parse) {
        node.compileInfo = functions.newCompileInfo();
        functions.parse(&parsing);
    }
    const ge::graphStatus status = functions.tiling(&context);
    const size_t size = node.tiling.size <= node.tiling.GetCapacity() ? node.tiling.size : 0;
    tx::Answer("tiled\t%u\t%lu\t%lu\t%lu\t%s", status, node.blockDim, node.tilingKey, node.workspaces[0],
               tx::Hex(node.tiling.bytes, size));
}
