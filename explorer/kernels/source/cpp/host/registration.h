// The operator's definition and the registration of its functions. A definition tells Python what it declares.
#pragma once
#include <cstdio>
#include <vector>

#include "context.h"

namespace tx {

using TilingFunction = ge::graphStatus (*)(gert::TilingContext*);
using InferShapeFunction = ge::graphStatus (*)(gert::InferShapeContext*);
using InferTypeFunction = ge::graphStatus (*)(gert::InferDataTypeContext*);

struct Functions {
    TilingFunction tiling;
    InferShapeFunction inferShape;
    InferTypeFunction inferType;
    ge::graphStatus (*parse)(gert::TilingParseContext*);
    void* (*newCompileInfo)();
};
extern Functions functions;

inline void RegisterTiling(TilingFunction function, const char* file, int line) {
    functions.tiling = function;
    Answer("tiling_function\t%s\t%d", file, line);
}

// A setting that does not change what is traced.
#define TX_IGNORED(Class, name)                \
    template <typename... Arguments>           \
    Class& name(const Arguments&...) {         \
        return *this;                          \
    }                                          \
    template <typename Item>                   \
    Class& name(std::initializer_list<Item>) { \
        return *this;                          \
    }

struct Registration {
    Registration& Tiling(TilingFunction function, size_t = 0, const char* file = __builtin_FILE(),
                         int line = __builtin_LINE()) {
        RegisterTiling(function, file, line);
        return *this;
    }
    template <typename CompileInfo>
    Registration& TilingParse(ge::graphStatus (*function)(gert::TilingParseContext*)) {
        functions.parse = function;
        functions.newCompileInfo = []() -> void* { return new CompileInfo(); };
        return *this;
    }
    Registration& InferShape(InferShapeFunction function) {
        functions.inferShape = function;
        return *this;
    }
    Registration& InferDataType(InferTypeFunction function) {
        functions.inferType = function;
        return *this;
    }
    TX_IGNORED(Registration, InputsDataDependency)
    TX_IGNORED(Registration, TilingInputsDataDependency)
    TX_IGNORED(Registration, InferShapeRange)
    TX_IGNORED(Registration, OutputShapeDependOnCompute)
};

}  // namespace tx

#define TX_JOIN(first, second) first##second
#define TX_UNIQUE(name, number) TX_JOIN(name, number)
#define IMPL_OP(name) static ::tx::Registration TX_UNIQUE(txRegistration, __COUNTER__) = ::tx::Registration()
#define IMPL_OP_OPTILING(name) IMPL_OP(name)
#define IMPL_OP_INFERSHAPE(name) IMPL_OP(name)
#define OP_ADD(Name, ...) static const Name txDefinition##Name(#Name)

namespace ops {

enum Option { IGNORE, OPTIONAL, REQUIRED, DYNAMIC, VIRTUAL };
enum class FollowType { ALL, DTYPE, FORMAT, SHAPE };
enum class DependScope { ALL, TILING };
enum class ScalarType { UINT64, INT64, UINT32, INT32, UINT16, INT16, UINT8, INT8, FLOAT32, FLOAT16 };

struct ScalarVar {
    template <typename T>
    ScalarVar(ScalarType, T) {}
};

// `kind` is "input" or "output". In one chip's configuration it starts with "chip_".
class OpParamDef {
public:
    OpParamDef(const char* ofKind, const char* called) : kind(ofKind), name(called) {
        tx::Answer("%s\t%s", kind, name);
    }
    OpParamDef& ParamType(Option option) { return Say("presence", option); }
    OpParamDef& DataType(const std::vector<ge::DataType>& types) {
        for (ge::DataType type : types) Say("type", type);
        return *this;
    }
    OpParamDef& DataTypeList(const std::vector<ge::DataType>& types) { return DataType(types); }
    template <typename... Rest>
    OpParamDef& Follow(const char* other, Rest...) {
        tx::Answer("follows\t%s\t%s\t%s", kind, name, other);
        return *this;
    }
    template <typename... Rest>
    OpParamDef& ValueDepend(Rest...) {
        return Say("needs_values", 1);
    }
    template <typename... Value>
    OpParamDef& InitValue(const Value&...) {
        return Say("prefilled", 1);
    }
    OpParamDef& InitValue(const ScalarVar&) { return Say("prefilled", 1); }
    OpParamDef& InitValue(const std::vector<ScalarVar>&) { return Say("prefilled", 1); }
    TX_IGNORED(OpParamDef, Scalar)
    TX_IGNORED(OpParamDef, ScalarList)
    TX_IGNORED(OpParamDef, To)
    TX_IGNORED(OpParamDef, Version)
    TX_IGNORED(OpParamDef, Comment)
    TX_IGNORED(OpParamDef, DataTypeForBinQuery)
    TX_IGNORED(OpParamDef, FormatForBinQuery)
    TX_IGNORED(OpParamDef, OutputShapeDependOnCompute)
    TX_IGNORED(OpParamDef, Format)
    TX_IGNORED(OpParamDef, FormatList)
    TX_IGNORED(OpParamDef, UnknownShapeFormat)
    TX_IGNORED(OpParamDef, AutoContiguous)
    TX_IGNORED(OpParamDef, IgnoreContiguous)

private:
    OpParamDef& Say(const char* what, int value) {
        tx::Answer("%s\t%s\t%s\t%d", what, kind, name, value);
        return *this;
    }
    const char* kind;
    const char* name;
};

// Each type is declared without a default, or with one.
class OpAttrDef {
public:
    explicit OpAttrDef(const char* called) : name(called) {}
    OpAttrDef& Int() { return Say("int"); }
    OpAttrDef& Int(int64_t value) { return Say("int", "%ld", value); }
    OpAttrDef& Float() { return Say("float"); }
    OpAttrDef& Float(float value) { return Say("float", "%.9g", value); }
    OpAttrDef& Bool() { return Say("bool"); }
    OpAttrDef& Bool(bool value) { return Say("bool", "%d", value); }
    OpAttrDef& String() { return Say("string"); }
    OpAttrDef& String(const char* value) { return Say("string", "%s", value); }
    OpAttrDef& ListInt() { return Say("ints"); }
    OpAttrDef& ListInt(const std::vector<int64_t>& values) { return SayAll("ints", "%ld", values); }
    OpAttrDef& ListFloat() { return Say("floats"); }
    OpAttrDef& ListFloat(const std::vector<float>& values) { return SayAll("floats", "%.9g", values); }
    OpAttrDef& ListBool() { return Say("bools"); }
    OpAttrDef& ListBool(const std::vector<bool>& values) { return SayAll("bools", "%d", values); }
    TX_IGNORED(OpAttrDef, Version)
    TX_IGNORED(OpAttrDef, Comment)
    TX_IGNORED(OpAttrDef, AttrType)

private:
    OpAttrDef& Say(const char* type) {
        tx::Answer("attribute\t%s\t%s", name, type);
        return *this;
    }
    template <typename T>
    OpAttrDef& Say(const char* type, const char* format, T value) {
        return SayAll(type, format, std::vector<T>{value});
    }
    template <typename Values>
    OpAttrDef& SayAll(const char* type, const char* format, const Values& values) {
        Say(type);
        tx::Answer("has_default\t%s", name);
        for (typename Values::value_type value : values) {
            char text[256];
            std::snprintf(text, sizeof(text), format, value);
            tx::Answer("default\t%s\t%s", name, text);
        }
        return *this;
    }
    const char* name;
};

class OpAICoreConfig {
public:
    explicit OpAICoreConfig(const char* = nullptr) {}
    OpParamDef& Input(const char* name) { return *new OpParamDef("chip_input", name); }
    OpParamDef& Output(const char* name) { return *new OpParamDef("chip_output", name); }
    TX_IGNORED(OpAICoreConfig, DynamicCompileStaticFlag)
    TX_IGNORED(OpAICoreConfig, DynamicFormatFlag)
    TX_IGNORED(OpAICoreConfig, DynamicRankSupportFlag)
    TX_IGNORED(OpAICoreConfig, DynamicShapeSupportFlag)
    TX_IGNORED(OpAICoreConfig, NeedCheckSupportFlag)
    TX_IGNORED(OpAICoreConfig, PrecisionReduceFlag)
    TX_IGNORED(OpAICoreConfig, ExtendCfgInfo)
};

class OpAICoreDef {
public:
    OpAICoreDef& SetTiling(tx::TilingFunction function, const char* file = __builtin_FILE(),
                           int line = __builtin_LINE()) {
        tx::RegisterTiling(function, file, line);
        return *this;
    }
    template <typename... Rest>
    OpAICoreDef& AddConfig(const char* chip, const Rest&...) {
        tx::Answer("chip\t%s", chip);
        return *this;
    }
    TX_IGNORED(OpAICoreDef, SetCheckSupport)
    TX_IGNORED(OpAICoreDef, SetOpSelectFormat)
};

class OpDef {
public:
    explicit OpDef(const char* name) { tx::Answer("operator\t%s", tx::node.name = name); }
    OpParamDef& Input(const char* name) { return *new OpParamDef("input", name); }
    OpParamDef& Output(const char* name) { return *new OpParamDef("output", name); }
    OpAttrDef& Attr(const char* name) { return *new OpAttrDef(name); }
    OpAICoreDef& AICore() { return core; }
    OpDef& SetInferShape(tx::InferShapeFunction function) {
        tx::functions.inferShape = function;
        return *this;
    }
    OpDef& SetInferDataType(tx::InferTypeFunction function) {
        tx::functions.inferType = function;
        return *this;
    }
    TX_IGNORED(OpDef, SetInferShapeRange)
    TX_IGNORED(OpDef, Comment)
    TX_IGNORED(OpDef, FormatMatchMode)
    TX_IGNORED(OpDef, EnableFallBack)

private:
    OpAICoreDef core;
};

}  // namespace ops
