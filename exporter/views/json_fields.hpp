#pragma once

#include <nlohmann/json.hpp>

#include "base/printable.hpp"
#include "model/owner.hpp"

// What all JSON documents share. An unknown value is left out.
namespace rdma {

using Json = nlohmann::ordered_json;

inline void put_text(Json& object, const std::string& key, const std::string& text) {
  if (!text.empty()) object[key] = printable(text);
}

inline void put_number(Json& object, const std::string& key, std::optional<double> number) {
  if (!number) return;
  object[key] =
      std::abs(*number) < 0x1p63 ? Json(static_cast<std::int64_t>(*number)) : Json(*number);
}

inline void put_process(Json& object, const Owner& process) {
  object["pid"] = process.id.pid;
  put_text(object, "comm", process.comm);
  for (const auto& [name, value] : process.fields()) put_text(object, name, value);
}

inline Json json_of_texts(const std::vector<std::string>& texts) {
  Json list = Json::array();
  for (const std::string& text : texts) list.push_back(printable(text));
  return list;
}

}  // namespace rdma
