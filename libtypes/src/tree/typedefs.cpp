// Nominal types and the table of their names.
#include <mutex>
#include <unordered_map>

#include "lamina/support/caret.hpp"
#include "lamina/support/fork.hpp"
#include "match/compare.hpp"
#include "text/print.hpp"
#include "tree/build.hpp"
#include "tree/words.hpp"

namespace lamina {
namespace {

struct Entry {
  NodeRef nominal;
  bool imported;  // only a binary form has defined it so far
};

/// The keys point into the nodes.
using Entries = std::unordered_map<std::string_view, Entry>;

constinit std::mutex mutex;
const HeldAcrossFork<mutex> kForkHandlers;

/// It needs the mutex.
Entries& table() {
  static constinit Lazy<Entries> entries;
  return entries.get([] { return std::make_unique<Entries>(); });
}

NodeRef make_nominal(std::string_view name, const Node& definition, const Node& content) {
  Draft node(LAM_TAG_TYPEDEF, {.children = 1, .text = name.size() + 1});
  node.set_name(name);
  node.add_child(content);
  node->definition = share(definition).release();
  // An instance can be shallower than its definition, which is released and stored with it.
  node->depth = std::max(node->depth, definition.depth + 1);
  if (content.concrete()) node.set_layout(content.datasize, content.align);
  return node.finish();
}

void check_agrees(const Entries& entries, const Node& nominal) {
  const auto known = entries.find(nominal.name);
  if (known == entries.end()) return;
  const Node& definition = *known->second.nominal->definition;
  if (equal(definition, *nominal.definition)) return;
  fail(LAM_ERROR_VALUE, "the typedef '{}' is stored as '{}', but is already defined as '{}'",
       excerpt(nominal.name), describe(*nominal.definition, LAM_STYLE_LOSSLESS),
       describe(definition, LAM_STYLE_LOSSLESS));
}

}  // namespace

NodeRef make_typedef(std::string_view name, const Node& definition) {
  if (!is_bare_name(name) || !is_lower(name.front())) {
    fail(LAM_ERROR_VALUE,
         "'{}' cannot name a typedef: it takes a small letter, then letters, digits and '_', and "
         "no reserved word",
         excerpt(name));
  }
  if (!is_ellipsis_tag(definition.tag)) check_nestable(definition);
  return make_nominal(name, definition, definition);
}

NodeRef make_instance(const Node& nominal, const Node& instance) {
  const Node& definition = *nominal.definition;
  if (!instance.concrete()) {
    fail(LAM_ERROR_TYPE, "an instance of '{}' must be concrete, but '{}' is abstract",
         excerpt(nominal.name), describe(instance));
  }
  if (equal(nominal.item(), instance)) return share(nominal);
  if (!Matcher().match(definition, instance)) {
    fail(LAM_ERROR_TYPE, "'{}' does not match '{}', the definition of '{}'", describe(instance),
         describe(definition), excerpt(nominal.name));
  }
  return make_nominal(nominal.name, definition, instance);
}

const Node& find_typedef(std::string_view name) {
  const std::lock_guard lock(mutex);
  const auto found = table().find(name);
  if (found == table().end()) fail(LAM_ERROR_VALUE, "unknown type '{}'", excerpt(name));
  return *found->second.nominal;
}

void register_typedef(std::string_view name, const Node& definition) {
  const NodeRef nominal = make_typedef(name, definition);
  const std::lock_guard lock(mutex);
  const auto [position, added] = table().try_emplace(nominal->name, Entry{nominal, false});
  if (added) return;
  // Whether a program loads its data before or after it defines its types must not matter.
  Entry& entry = position->second;
  if (!entry.imported || !equal(*entry.nominal->definition, definition)) {
    fail(LAM_ERROR_VALUE, "the typedef '{}' is already defined, as '{}'", excerpt(name),
         describe(*entry.nominal->definition));
  }
  entry.imported = false;
}

void import_typedefs(std::span<const Node* const> nominals) {
  if (nominals.empty()) return;
  Entries added;
  const std::lock_guard lock(mutex);
  Entries& entries = table();
  for (const Node* nominal : nominals) {
    check_agrees(entries, *nominal);
    check_agrees(added, *nominal);
    added.try_emplace(nominal->name, Entry{share(*nominal), true});
  }
  entries.reserve(entries.size() + added.size());  // after this, merging cannot fail
  entries.merge(added);
}

}  // namespace lamina
