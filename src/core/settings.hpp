// Options, the environment and the defaults, merged. A bad value is an `Error` that lists the good ones.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "anygemm/options.hpp"

namespace anygemm {

struct Settings {
  std::string devices = "auto";
  std::optional<std::int64_t> memory;  ///< Empty: a share of what is free.
  Route route = Route::automatic;
  Int8Kernel int8 = Int8Kernel::automatic;
  Offload offload = Offload::automatic;
  bool verify = false;
  int ranks_on_node = 1;  ///< As the MPI launcher or the scheduler tells it.
  int local_rank = 0;     ///< This process among them.
};

Settings resolve_settings(const Options& options);
Transport resolve_transport(std::optional<Transport> option);

/// `source` names the variable or flag in the error.
std::int64_t parse_bytes(std::string_view text, std::string_view source);
Route parse_route(std::string_view text, std::string_view source);
Int8Kernel parse_int8_kernel(std::string_view text, std::string_view source);
Offload parse_offload(std::string_view text, std::string_view source);

/// The word that `parse_route` reads.
const char* name_of(Route route);

/// Such as "1.5 GiB".
std::string format_bytes(std::int64_t bytes);

}  // namespace anygemm
