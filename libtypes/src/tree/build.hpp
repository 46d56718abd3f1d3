// The constructors of nodes. Text, buffer formats and binary forms all go through them, so every
// rule of the language is checked here and nowhere else.
#pragma once

#include <span>
#include <string_view>

#include "lamina/error.hpp"
#include "lamina/support/small_vector.hpp"
#include "lamina/type_build.h"
#include "tree/node.hpp"

namespace lamina {

/// A fault of one member or level, so that the parser can point to it.
class PartError : public Error {
 public:
  PartError(size_t position, const std::string& message)
      : Error(LAM_ERROR_VALUE, message), position_(position) {}
  size_t position() const noexcept { return position_; }

 private:
  size_t position_;
};

/// Members that own their types.
class Members {
 public:
  Members() = default;
  Members(const Members&) = delete;
  Members& operator=(const Members&) = delete;
  ~Members() {
    for (const lam_member& member : members_) member.type->release();
  }

  lam_member& add(NodeRef type, std::string_view name = {}) {
    members_.reserve(members_.size() + 1);
    members_.push_back({type.release(), name.data(), name.size(), 0, 0});
    return members_.back();
  }
  std::span<lam_member> all() noexcept { return {members_.data(), members_.size()}; }

 private:
  SmallVector<lam_member, 8> members_;
};

// ---- elements.cpp ----

void check_alignment(int64_t value, std::string_view name);
void check_capitalized(std::string_view name, std::string_view what);
/// Refuses what can only be a whole type: an ellipsis, a signature or a module.
void check_nestable(const Node& type);

NodeRef with_optional(const Node& type, bool optional);
NodeRef make_char(int32_t encoding);
NodeRef make_fixed_string(int64_t units, int32_t encoding);
NodeRef make_fixed_bytes(int64_t size, int64_t align);
NodeRef make_bytes(int64_t target_align);
NodeRef make_ref(const Node& target);
NodeRef make_constructor(std::string_view name, const Node& content);
NodeRef make_variable(std::string_view name);
NodeRef make_module(std::string_view name, const Node& content);
NodeRef make_signature(std::span<const lam_member> arguments, size_t inputs);

// ---- members.cpp ----

/// In `lam_struct_options::offsets`: the member goes where it would without the attribute.
constexpr int64_t kNoOffset = -1;

/// A tuple or a record.
NodeRef make_struct(int32_t tag, std::span<const lam_member> members,
                    const lam_struct_options& options = {});
NodeRef make_union(std::span<const lam_member> members);
/// A tuple, record or union like `model`, with other members and the default layout.
NodeRef make_like(const Node& model, std::span<const lam_member> members);
NodeRef make_categorical(std::span<const lam_level> levels);
bool same_level(const lam_level& left, const lam_level& right) noexcept;
int64_t find_child(const Node& type, std::string_view name) noexcept;
int64_t find_level(const Node& type, const lam_level& level) noexcept;

// ---- dimensions.cpp ----

NodeRef make_fixed(int64_t extent, const Node& item);
NodeRef make_fixed(int64_t extent, int64_t step, const Node& item);
NodeRef make_var(const Node& item);
NodeRef make_var(std::span<const int64_t> offsets, const Node& item);
NodeRef make_array(const Node& item);
NodeRef make_symbolic(std::string_view name, const Node& item);
NodeRef make_ellipsis(int32_t tag, std::string_view name, const Node& item);
NodeRef make_fortran(const Node& type);
NodeRef make_demand(uint32_t demand, const Node& type);
/// Whether a fixed dimension has another step than it would get without one.
bool has_own_step(const Node& fixed) noexcept;
/// Refuses a run whose fixed dimensions do not use all the lists of the var below them, as they
/// must once no more are to be put on top.
void check_complete(const Node& run);

// ---- typedefs.cpp ----

/// A nominal type, whether or not its name is registered.
NodeRef make_typedef(std::string_view name, const Node& definition);
/// A concrete form of a nominal type.
NodeRef make_instance(const Node& nominal, const Node& instance);
/// The nominal type of a registered name. It lives for ever.
const Node& find_typedef(std::string_view name);
void register_typedef(std::string_view name, const Node& definition);
/// Registers those that are new: all of them, or none if one clashes.
void import_typedefs(std::span<const Node* const> nominals);

}  // namespace lamina
