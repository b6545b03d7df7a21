#pragma once

#include <initializer_list>
#include <string_view>

#include "model/object.hpp"

namespace rdma {

inline constexpr std::string_view kCgroupObjects = "hca_object";
inline constexpr std::string_view kCgroupContexts = "hca_handle";

inline constexpr std::uint8_t kQpInError = 6;

// What sets one kind of object apart from the others.
struct ObjectKind {
  std::string_view name;
  std::string_view charged_as = kCgroupObjects;  // in an RDMA cgroup; empty if it is not charged
  std::string_view devx_twin;                    // its name when it is made through DEVX
  Link as_parent = Link::none;                   // how other objects lead to it
  bool is_memory = false;                        // it has a length in bytes, and keys
  bool has_states = false;                       // and a port
  bool has_users = false;
  bool is_often_short = false;
};

inline constexpr ObjectKind kPd{.name = "pd", .as_parent = Link::pd, .has_users = true};
inline constexpr ObjectKind kCq{.name = "cq", .devx_twin = "devx_cq", .has_users = true};
inline constexpr ObjectKind kQp{
    .name = "qp", .devx_twin = "devx_qp", .has_states = true, .is_often_short = true};
inline constexpr ObjectKind kMr{
    .name = "mr", .devx_twin = "devx_mkey", .is_memory = true, .is_often_short = true};
inline constexpr ObjectKind kCmId{.name = "cm_id", .charged_as = "", .has_states = true};
inline constexpr ObjectKind kContext{
    .name = "ctx", .charged_as = kCgroupContexts, .as_parent = Link::context};
// SRQs, and the kinds that only tracing sees.
inline constexpr ObjectKind kPlainKind{};

constexpr const ObjectKind& kind_of_object(std::string_view name) {
  for (const ObjectKind* kind : {&kPd, &kCq, &kQp, &kMr, &kCmId, &kContext}) {
    if (kind->name == name) return *kind;
  }
  return kPlainKind;
}

// The kind against whose maximum it counts: qp for devx_qp, and otherwise itself.
constexpr std::string_view listed_twin_of(std::string_view name) {
  for (const ObjectKind* kind : {&kCq, &kQp, &kMr}) {
    if (kind->devx_twin == name) return kind->name;
  }
  return name;
}

}  // namespace rdma
