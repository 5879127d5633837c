// Flattening and naming of types.
#include "analysis/frontend/layout.hpp"

#include <utility>

#include "analysis/frontend/memory.hpp"
#include "analysis/frontend/spans.hpp"

namespace scanjit::analysis::frontend {
namespace {

std::string join(const std::string& outer, const std::string& inner) {
  return outer.empty() || inner.empty() ? outer + inner : outer + "_" + inner;
}

}  // namespace

std::string Layout::spell(clang::QualType type) const {
  return type.getAsString(context_->getPrintingPolicy());
}

ir::Type Layout::scalar(clang::QualType type) const {
  if (const auto* enumeration = type->getAs<clang::EnumType>()) {
    type = enumeration->getDecl()->getIntegerType();
  }
  if (type->isReferenceType() || type->isPointerType()) return kAddressType;
  if (type->isBooleanType()) return ir::Type::Bool;
  if (type->isSpecificBuiltinType(clang::BuiltinType::Float)) return ir::Type::F32;
  if (type->isSpecificBuiltinType(clang::BuiltinType::Double)) return ir::Type::F64;
  if (type->isBuiltinType() && type->isIntegerType() && context_->getTypeSize(type) <= 64) {
    return ir::integer_type(static_cast<int>(context_->getTypeSize(type) / 8),
                            type->isSignedIntegerType());
  }
  workspace_->refuse("unsupported-type",
                     fmt::format("the type '{}' is not supported; use bool, integers of up to 64 "
                                 "bits, float, double, or structs and fixed arrays of them",
                                 spell(type)));
}

void Layout::append(ir::Tuple& cells, clang::QualType type, std::size_t count) {
  const ir::Tuple& part = zeros(type);
  if (count > (kMaxObjectScalars - cells.size()) / part.size()) {
    workspace_->refuse("too-large", fmt::format("an object may hold at most {} scalars; use a "
                                                "smaller array",
                                                kMaxObjectScalars));
  }
  workspace_->spend(count * part.size());
  for (std::size_t i = 0; i < count; ++i) cells.insert(cells.end(), part.begin(), part.end());
}

ir::Tuple Layout::lay_out(const clang::CXXRecordDecl& record) {
  const auto require = [&](bool holds, const clang::Decl& culprit, const char* message) {
    if (holds) return;
    if (is_users(culprit)) workspace_->move_to(span_of(culprit));
    workspace_->refuse("unsupported-type", message);
  };
  require(!record.isUnion(), record, "unions are not supported; use a struct, or std::bit_cast");
  require(!record.isDynamicClass(), record,
          "virtual functions and bases are not supported; use a template, or switch on an enum");
  require(record.hasTrivialDestructor(), record,
          "destructors are not supported; call a member function instead");
  ir::Tuple cells;
  for (const clang::CXXBaseSpecifier& base : record.bases()) append(cells, base.getType());
  for (const clang::FieldDecl* field : record.fields()) {
    require(!field->isBitField(), *field, "bit-fields are not supported; use a whole integer");
    offsets_[field] = cells.size();
    append(cells, field->getType());
  }
  if (cells.empty()) append(cells, context_->BoolTy);
  return cells;
}

const ir::Tuple& Layout::zeros(clang::QualType type) {
  const clang::Type* key = type.getCanonicalType().getTypePtr();
  if (const auto found = zeros_.find(key); found != zeros_.end()) return found->second;

  ir::Tuple cells;
  const auto* array = context_->getAsConstantArrayType(type);
  const auto* record = type->getAsCXXRecordDecl();
  if (array != nullptr && !array->isZeroSize()) {
    append(cells, array->getElementType(), array->getZExtSize());
  } else if (record != nullptr && parsed_->complete(*record)) {
    cells = lay_out(*record->getDefinition());
  } else {
    cells = {workspace_->graph().constant(scalar(type), 0)};
  }
  return zeros_.emplace(key, std::move(cells)).first->second;
}

std::size_t Layout::offset(const clang::FieldDecl& field) {
  zeros(context_->getRecordType(field.getParent()));
  return offsets_.at(&field);
}

std::size_t Layout::offset(const clang::CXXRecordDecl& derived, clang::QualType base) {
  std::size_t cells = 0;
  for (const clang::CXXBaseSpecifier& each : derived.bases()) {
    if (context_->hasSameUnqualifiedType(each.getType(), base)) break;
    cells += size(each.getType());
  }
  return cells;
}

void Layout::collect(clang::QualType type, const std::string& name, std::size_t offset,
                     std::vector<Leaf>& leaves) {
  if (const auto* array = context_->getAsConstantArrayType(type)) {
    const clang::QualType element = array->getElementType();
    for (std::size_t i = 0; i < array->getZExtSize(); ++i) {
      collect(element, join(name, std::to_string(i)), offset + i * size(element), leaves);
    }
  } else if (const auto* record = type->getAsCXXRecordDecl()) {
    for (const clang::CXXBaseSpecifier& base : record->bases()) {
      collect(base.getType(), name, offset + this->offset(*record, base.getType()), leaves);
    }
    for (const clang::FieldDecl* field : record->fields()) {
      llvm::StringRef part = field->getName();
      if (!is_users(*field)) part.consume_front("_");  // The prelude's `_real`, and array's `_`.
      collect(field->getType(), join(name, part.str()), offset + this->offset(*field), leaves);
    }
  } else if (type->isPointerType() || type->isReferenceType()) {
    workspace_->refuse("pointer",
                       "states, columns, parameters and outputs cannot hold pointers "
                       "or references; use a value, or a std::array");
  } else {
    workspace_->spend(name.size());
    leaves.push_back({{name, scalar(type)}, offset});
  }
}

std::vector<Leaf> Layout::leaves(clang::QualType type, const std::string& name) {
  zeros(type);
  std::vector<Leaf> result;
  collect(type, name, 0, result);
  return result;
}

std::vector<Leaf> Layout::result_leaves(clang::QualType type) {
  const auto* record = type->getAsCXXRecordDecl();
  const bool has_names = record != nullptr && (is_users(*record) || record->getName() == "pair");
  return leaves(type, has_names ? "" : "out");
}

}  // namespace scanjit::analysis::frontend
